target_sources(tessera_engine PRIVATE
  access.cpp
  collective_access.cpp
  nonblocking_access.cpp
  plan.cpp
  run_list.cpp
  stream.cpp
  transfer.cpp
  two_phase.cpp
)
