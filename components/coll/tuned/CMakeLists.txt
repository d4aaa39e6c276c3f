tessera_add_component(coll tuned tuned.cpp)
