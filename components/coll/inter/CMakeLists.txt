tessera_add_component(coll inter inter.cpp)
