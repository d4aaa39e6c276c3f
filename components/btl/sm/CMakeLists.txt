tessera_add_component(btl sm sm.cpp)
