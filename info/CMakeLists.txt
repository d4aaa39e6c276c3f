tessera_add_layer(info environment.cpp info.cpp key_values.cpp memory_kinds.cpp)
target_link_libraries(tessera_info PUBLIC tessera_core)
