tessera_add_layer(bcol bcol.cpp)
target_link_libraries(tessera_bcol PUBLIC tessera_core)
