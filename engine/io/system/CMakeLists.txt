target_sources(tessera_engine PRIVATE
  lock_reach.cpp
  run_writer.cpp
  system_file.cpp
)
