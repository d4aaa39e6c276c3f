target_sources(tessera_engine PRIVATE
  active_target.cpp
  creation.cpp
  hints.cpp
  operations.cpp
  passive_target.cpp
  remote_operations.cpp
  remote_target.cpp
  server.cpp
  shared_targets.cpp
  update.cpp
  window.cpp
)
