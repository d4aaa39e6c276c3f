target_sources(tessera_engine PRIVATE
  communicator.cpp
  context.cpp
  predefined_attributes.cpp
)
