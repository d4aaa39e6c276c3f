tessera_add_layer(coll agreement.cpp coll.cpp selection.cpp)
target_link_libraries(tessera_coll PUBLIC tessera_bcol)
