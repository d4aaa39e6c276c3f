# find_package(Tessera) offers Tessera::MPI for programs, and Tessera::Plugin and tessera_add_component for plugins.
include(${CMAKE_CURRENT_LIST_DIR}/TesseraTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Components.cmake)
