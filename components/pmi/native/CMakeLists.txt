tessera_add_component(pmi native native.cpp requests.cpp)
