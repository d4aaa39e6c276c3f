tessera_add_component(hook trace trace.cpp trace_file.cpp)
target_link_libraries(mca_hook_trace PRIVATE fmt::fmt-header-only)
tessera_compile_by_folder(mca_hook_trace)
