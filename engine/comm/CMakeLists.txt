target_sources(tessera_engine PRIVATE
  communicator.cpp
  consensus.cpp
  context.cpp
  create.cpp
  duplicate.cpp
  intercommunicator.cpp
  predefined_attributes.cpp
  split.cpp
)
