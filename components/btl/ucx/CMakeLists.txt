pkg_check_modules(ucx ucx>=1.13)
if(NOT ucx_FOUND)
  message(NOTICE "Leaving out btl ucx, as UCX 1.13 or later was not found (Debian: libucx-dev).")
  return()
endif()

# The plugin loads the library itself.
tessera_add_component(btl ucx ucx.cpp devices.cpp)
target_include_directories(mca_btl_ucx SYSTEM PRIVATE ${ucx_INCLUDE_DIRS})
set_target_properties(mca_btl_ucx PROPERTIES INSTALL_RPATH "${ucx_LIBRARY_DIRS}" BUILD_WITH_INSTALL_RPATH ON)
