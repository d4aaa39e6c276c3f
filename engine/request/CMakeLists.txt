target_sources(tessera_engine PRIVATE
  completion.cpp
  request.cpp
)
