target_sources(tessera_engine PRIVATE
  create.cpp
  duplicate.cpp
  intercommunicator.cpp
  split.cpp
  workers.cpp
)
