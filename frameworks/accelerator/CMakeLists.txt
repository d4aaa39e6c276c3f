tessera_add_layer(accelerator accelerator.cpp copies.cpp mappings.cpp pinned_pool.cpp)
target_link_libraries(tessera_accelerator PUBLIC tessera_core)
