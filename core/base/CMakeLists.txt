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
# No other file should see fmt's definitions.
set_source_files_properties(format.cpp TARGET_DIRECTORY tessera_core PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
