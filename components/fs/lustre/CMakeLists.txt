tessera_add_component(fs lustre lustre.cpp)
