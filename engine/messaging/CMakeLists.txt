target_sources(tessera_engine PRIVATE
  activities.cpp
  background.cpp
  cancel.cpp
  completion.cpp
  describe.cpp
  generalized.cpp
  outgoing.cpp
  peer.cpp
  receive.cpp
  request.cpp
  send.cpp
  services.cpp
  stall.cpp
)
