tessera_add_component(smsc cma cma.cpp)
