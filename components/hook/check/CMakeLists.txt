tessera_add_component(hook check check.cpp heap.cpp variables.cpp)
target_link_libraries(mca_hook_check PRIVATE fmt::fmt-header-only ${CMAKE_DL_LIBS})
target_include_directories(mca_hook_check SYSTEM PRIVATE ${libdw_INCLUDE_DIRS})
tessera_compile_by_folder(mca_hook_check)
