tessera_add_layer(btl checks.cpp directory.cpp transports.cpp)
target_link_libraries(tessera_btl PUBLIC tessera_core)
