tessera_add_component(pmi singleton singleton.cpp)
