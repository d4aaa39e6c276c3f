# Installed beside the C contracts, so sdk/coll.hpp is included as <tessera/coll.hpp>.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.hpp)
foreach(header IN LISTS headers)
  cmake_path(GET header PARENT_PATH folder)
  tessera_install_files(include/tessera/${folder} ${header})
endforeach()
