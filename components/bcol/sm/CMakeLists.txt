tessera_add_component(bcol sm movement.cpp reduction.cpp mapping.cpp sm.cpp)
