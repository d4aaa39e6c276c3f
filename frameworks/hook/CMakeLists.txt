tessera_add_layer(hook hook.cpp)
target_link_libraries(tessera_hook PUBLIC tessera_core)
