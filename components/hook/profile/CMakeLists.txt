tessera_add_component(hook profile charts.cpp hook.cpp losses.cpp page.cpp profile.cpp table.cpp tally.cpp)
target_link_libraries(mca_hook_profile PRIVATE fmt::fmt-header-only)
tessera_compile_by_folder(mca_hook_profile)
