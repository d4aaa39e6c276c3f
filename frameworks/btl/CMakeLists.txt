tessera_add_layer(btl btl.cpp)
target_link_libraries(tessera_btl PUBLIC tessera_core)
