target_sources(tessera_engine PRIVATE
  background.cpp
  lock_reach.cpp
  run_writer.cpp
  system_file.cpp
)
