tessera_add_component(bcol sm listed.cpp movement.cpp reduction.cpp mapping.cpp sm.cpp)
