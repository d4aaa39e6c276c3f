target_sources(tessera_engine PRIVATE
  buffered.cpp
  cancel.cpp
  describe.cpp
  exchange.cpp
  outgoing.cpp
  peer.cpp
  persistent.cpp
  probe.cpp
  receive.cpp
  send.cpp
  services.cpp
)
