target_sources(tessera_engine PRIVATE
  attributes.cpp
  keyval.cpp
)
