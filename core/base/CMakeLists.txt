target_sources(tessera_core PRIVATE
  cleanup.cpp
  error.cpp
  escaped_command.cpp
  format.cpp
  nearest.cpp
  pool.cpp
  text.cpp
  variables.cpp
)
