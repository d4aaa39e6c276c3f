target_sources(tessera_engine PRIVATE
  active_target.cpp
  attached_memory.cpp
  creation.cpp
  executor.cpp
  hints.cpp
  image.cpp
  neighbour_access.cpp
  operations.cpp
  outbox.cpp
  passive_target.cpp
  remote_operations.cpp
  remote_target.cpp
  server.cpp
  shared_targets.cpp
  update.cpp
  window.cpp
)
