tessera_add_component(coll basic basic.cpp)
