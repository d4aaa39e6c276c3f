tessera_add_component(btl tcp addresses.cpp connector.cpp listener.cpp stream.cpp tcp.cpp)
