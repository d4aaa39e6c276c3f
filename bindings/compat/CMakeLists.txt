# Libraries with the binary interfaces of other MPIs, which translate each call into one of libmpi_abi's.
set(compat_folder lib/tessera/compat)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# tessera_add_drop_in(FAMILY SOVERSION NAME...): one library, with a link to it under each further name.
function(tessera_add_drop_in family version)
  set(target compat_${family})
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${family})
  set(destination ${compat_folder}/${family})
  set(values ${CMAKE_CURRENT_SOURCE_DIR}/${family}/values.abi)
  set(outputs facts.hpp native.hpp c_entry_points.cpp fast_entry_points.cpp mpi.h fortran_entry_points.cpp)
  list(TRANSFORM outputs PREPEND ${generated}/)
  add_custom_command(
    OUTPUT ${outputs}
    COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bindings/generator/generate_compat.py
            --abi ${abi} --extensions ${extensions} --values ${values} --sources ${generated}
            ${chapters} ${fortran_chapters}
    DEPENDS ${chapters} ${fortran_chapters} ${generator} ${abi} ${extensions} ${values}
    COMMENT "Generating the drop-in library for ${family}"
    VERBATIM)

  file(GLOB sources CONFIGURE_DEPENDS *.cpp ${family}/*.cpp)
  add_library(${target} SHARED ${sources} ../linkage/mixture.cpp ${fortran_adapters} ${outputs})
  target_include_directories(${target} PRIVATE ${generated} ${family} ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE Tessera::Plugin tessera_trampolines ${CMAKE_DL_LIBS})
  add_dependencies(${target} mpi_abi)

  # Thin wrappers gain little from long optimizing.
  target_compile_options(${target} PRIVATE -fno-exceptions)
  set_source_files_properties(${generated}/c_entry_points.cpp ${generated}/fortran_entry_points.cpp
    PROPERTIES COMPILE_OPTIONS -Og)

  # There is no libmpi.so, so that nothing is built against it by mistake.
  target_link_options(${target} PRIVATE "SHELL:-Xlinker \"--version-script=${exports}\"" LINKER:-z,nodelete,-z,defs)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME mpi SUFFIX .so.${version} LINK_DEPENDS ${exports}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination})
  install(TARGETS ${target} LIBRARY DESTINATION ${destination})
  tessera_add_common_blocks(${target} ${family}/common_blocks.cpp ${destination})
  foreach(name IN LISTS ARGN)
    tessera_install_link(${destination}/lib${name}.so.${version} libmpi.so.${version})
  endforeach()
endfunction()

# Compiler wrappers link libraries that a program does not use, so those of C++ are here too.
tessera_add_drop_in(openmpi 40 mpi_mpifh mpi_usempi mpi_usempi_ignore_tkr mpi_usempif08 mpi_cxx)
tessera_add_drop_in(mpich 12 mpifort mpicxx mpich mpichfort mpichcxx)

# Only MPICH's mpi_f08 passes array sections as they are.
target_sources(compat_mpich PRIVATE ${section_adapters})
tessera_compile_by_folder(compat_openmpi compat_mpich)

# MVAPICH 4 has MPICH's binary interface, but does not number its libraries so.
foreach(name IN ITEMS mpi mpifort mpicxx)
  tessera_install_link(${compat_folder}/mpich/lib${name}.so.0 libmpi.so.12)
endforeach()

# Other MPIs have the standard ABI's library too, under the same name.
tessera_install_link(${compat_folder}/standard/libmpi_abi.so.1 ../../../libmpi_abi.so.1)
if(TARGET mpi_fortran)
  tessera_install_link(${compat_folder}/standard/libmpi_fortran.so.1 ../../../libmpi_fortran.so.1)
endif()

add_subdirectory(redirect)
