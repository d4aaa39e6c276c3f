tessera_add_component(hook check check.cpp)
target_link_libraries(mca_hook_check PRIVATE fmt::fmt-header-only)
