tessera_add_component(btl tcp addresses.cpp connector.cpp listener.cpp silence.cpp stream.cpp tcp.cpp)
