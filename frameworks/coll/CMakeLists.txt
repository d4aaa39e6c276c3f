tessera_add_layer(coll coll.cpp component_set.cpp selection.cpp)
target_link_libraries(tessera_coll PUBLIC tessera_bcol)
