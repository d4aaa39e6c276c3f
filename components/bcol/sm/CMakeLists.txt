tessera_add_component(bcol sm movement.cpp reduction.cpp segment.cpp sm.cpp)
