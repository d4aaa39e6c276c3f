tessera_add_layer(btl checks.cpp transports.cpp)
target_link_libraries(tessera_btl PUBLIC tessera_core)
