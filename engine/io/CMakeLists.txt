target_sources(tessera_engine PRIVATE
  access.cpp
  collective_access.cpp
  file.cpp
  hints.cpp
  management.cpp
  opening.cpp
  plan.cpp
  representation.cpp
  run_writer.cpp
  shared_pointer.cpp
  stream.cpp
  stripes.cpp
  system_file.cpp
  transfer.cpp
  two_phase.cpp
  view.cpp
)
