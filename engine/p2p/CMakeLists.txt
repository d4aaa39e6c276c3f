target_sources(tessera_engine PRIVATE
  buffered.cpp
  completion.cpp
  generalized.cpp
  partitioned_receiver.cpp
  partitioned_sender.cpp
  persistent.cpp
  probe.cpp
  send_receive.cpp
)
