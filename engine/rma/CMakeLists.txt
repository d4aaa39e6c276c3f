target_sources(tessera_engine PRIVATE
  active_target.cpp
  creation.cpp
  hints.cpp
  link.cpp
  neighbourhood.cpp
  operations.cpp
  passive_target.cpp
  remote_operations.cpp
  server.cpp
  update.cpp
  window.cpp
)
