tessera_add_component(hook profile hook.cpp profile.cpp)
target_link_libraries(mca_hook_profile PRIVATE fmt::fmt-header-only)
