tessera_add_component(fs nfs nfs.cpp)
