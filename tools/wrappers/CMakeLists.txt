# The names under which makefiles ask for Open MPI, MPICH and Intel MPI.
set(other_c_libraries mpi mpi++ mpi_cxx mpi_mt mpich mpichcxx mpicxx open-pal open-rte pmpich)
set(other_fortran_libraries fmpich mpi_f77 mpi_f90 mpi_mpifh mpi_usempi mpi_usempi_ignore_tkr mpi_usempif08
  mpichf90 mpichfort mpifort)

add_library(wrapper_command STATIC command.cpp other_mpis.cpp)
target_link_libraries(wrapper_command PUBLIC tessera_core)
tessera_use_precompiled(precompiled_for_product wrapper_command)
list(JOIN other_c_libraries " " c_names)
list(JOIN other_fortran_libraries " " fortran_names)
set_source_files_properties(other_mpis.cpp PROPERTIES COMPILE_DEFINITIONS
  "TESSERA_OTHER_C_LIBRARIES=\"${c_names}\";TESSERA_OTHER_FORTRAN_LIBRARIES=\"${fortran_names}\"")

# Links for the linker alone, so that "-L PREFIX/lib -lmpi" means Tessera without a wrapper too.
foreach(name IN LISTS other_c_libraries)
  if(name MATCHES "mpi")
    tessera_install_link(lib/lib${name}.so libmpi_abi.so.1)
  endif()
endforeach()
if(TARGET mpi_fortran)
  foreach(name IN LISTS other_fortran_libraries)
    tessera_install_link(lib/lib${name}.so libmpi_fortran.so.1)
  endforeach()
endif()

add_executable(mpicc main.cpp)
target_link_libraries(mpicc PRIVATE wrapper_command)
tessera_use_precompiled(precompiled_for_product mpicc)
install(TARGETS mpicc RUNTIME DESTINATION bin)

# Meson tries every name of a language and takes the highest version, so none may be left to another MPI.
foreach(name mpicxx mpic++ mpiCC mpifort mpif90 mpif77)
  tessera_install_link(bin/${name} mpicc)
endforeach()
