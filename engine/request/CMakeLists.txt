target_sources(tessera_engine PRIVATE
  completion.cpp
  generalized.cpp
  request.cpp
)
