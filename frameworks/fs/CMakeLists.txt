tessera_add_layer(fs fs.cpp)
target_link_libraries(tessera_fs PUBLIC tessera_core)
