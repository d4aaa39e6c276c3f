tessera_add_layer(plm plm.cpp)
target_link_libraries(tessera_plm PUBLIC tessera_core)
