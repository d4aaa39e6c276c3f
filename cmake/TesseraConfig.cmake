# find_package(Tessera) offers Tessera::MPI for programs, and Tessera::Plugin and tessera_add_component for plugins.
include(${CMAKE_CURRENT_LIST_DIR}/TesseraTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Components.cmake)

# Tessera::MPI, unless the library exports itself under that name.
if(TARGET Tessera::mpi_abi AND NOT TARGET Tessera::MPI)
  add_library(Tessera::MPI ALIAS Tessera::mpi_abi)
endif()
