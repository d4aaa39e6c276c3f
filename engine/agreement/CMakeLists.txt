target_sources(tessera_engine PRIVATE
  agreement.cpp
  creation.cpp
  state.cpp
)
