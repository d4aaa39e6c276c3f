tessera_add_component(coll basic basic.cpp movement.cpp reduction.cpp)
