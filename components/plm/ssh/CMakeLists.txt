tessera_add_component(plm ssh ssh.cpp)
