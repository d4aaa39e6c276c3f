tessera_add_component(bcol p2p p2p.cpp)
