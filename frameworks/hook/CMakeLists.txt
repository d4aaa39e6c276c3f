tessera_add_layer(hook calls.cpp hook.cpp reports.cpp)
target_link_libraries(tessera_hook PUBLIC tessera_core)
