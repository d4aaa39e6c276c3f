target_sources(tessera_engine PRIVATE
  activity_list.cpp
  cancel.cpp
  describe.cpp
  failure_monitor.cpp
  failures.cpp
  monitor.cpp
  outgoing.cpp
  peer.cpp
  progress.cpp
  receive.cpp
  request.cpp
  revocation.cpp
  send.cpp
  single_copy.cpp
  stall.cpp
  worker.cpp
)
