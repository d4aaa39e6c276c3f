tessera_add_layer(smsc smsc.cpp)
target_link_libraries(tessera_smsc PUBLIC tessera_core)
