# libmpi_fortran, mpif.h and the modules. They rely on how gfortran names procedures and passes strings.
include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
endif()
if(NOT CMAKE_Fortran_COMPILER_ID STREQUAL "GNU" OR CMAKE_Fortran_COMPILER_VERSION VERSION_LESS 12)
  message(NOTICE "Leaving out the Fortran bindings, as gfortran 12 or later was not found (Debian: gfortran).")
  return()
endif()

set(include_folder ${PROJECT_BINARY_DIR}/include)
# For -fdefault-integer-8, under which a call without an interface would pass integers of the wrong size.
set(checking_header ${include_folder}/tessera/integer8/mpif.h)
file(MAKE_DIRECTORY ${include_folder}/tessera/integer8)
set(generated types.f90 mpi.f90 mpi_f08.f90 extension_modules.f90 entry_points.cpp)
list(TRANSFORM generated PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)

add_custom_command(
  OUTPUT ${include_folder}/mpif.h ${include_folder}/mpif-ext.h ${checking_header} ${generated}
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bindings/generator/generate_fortran.py
          --abi ${abi} --extensions ${extensions} --header ${include_folder}/mpif.h
          --checking-header ${checking_header} --sources ${CMAKE_CURRENT_BINARY_DIR} ${chapters} ${fortran_chapters}
  DEPENDS ${chapters} ${fortran_chapters} ${generator} ${abi} ${extensions}
  COMMENT "Generating mpif.h, the Fortran modules and their entry points"
  VERBATIM)

add_library(mpi_fortran SHARED ${generated} callback_interfaces.f90
  ${fortran_adapters} ${section_adapters} common_blocks.cpp standard_descriptor.cpp)
add_library(Tessera::MPI_Fortran ALIAS mpi_fortran)
target_link_libraries(mpi_fortran PUBLIC mpi_abi PRIVATE tessera_trampolines ${CMAKE_DL_LIBS})
target_include_directories(mpi_fortran PRIVATE ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
tessera_compile_by_folder(mpi_fortran)

# Default integers are C's int, which gfortran cannot know. Thin wrappers gain little from long optimizing.
target_compile_options(mpi_fortran PRIVATE
  $<$<COMPILE_LANGUAGE:Fortran>:-Wno-c-binding-type> $<$<COMPILE_LANGUAGE:CXX>:-O1 -fno-exceptions>)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/entry_points.cpp PROPERTIES COMPILE_OPTIONS -Og)

# Where a shared library has a block as data, GNU ld lets a program's library refer to it and keep no copy. So the
# sentinels also work in one that hides its symbols, or binds them to itself.
set_source_files_properties(common_blocks.cpp PROPERTIES COMPILE_OPTIONS -fno-zero-initialized-in-bss)
tessera_add_common_blocks(mpi_fortran common_blocks.cpp lib)

# ISO_Fortran_binding.h lies among GCC's own headers, where other compilers do not look.
execute_process(COMMAND ${CMAKE_Fortran_COMPILER} -print-file-name=include
  OUTPUT_VARIABLE compiler_headers OUTPUT_STRIP_TRAILING_WHITESPACE)
set_source_files_properties(standard_descriptor.cpp PROPERTIES COMPILE_OPTIONS -idirafter${compiler_headers})

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(mpi_fortran PRIVATE "SHELL:-Xlinker \"--version-script=${exports}\"" LINKER:-z,nodelete,-z,defs)
set_target_properties(mpi_fortran PROPERTIES SOVERSION 1 EXPORT_NAME MPI_Fortran LINK_DEPENDS ${exports}
  Fortran_MODULE_DIRECTORY ${include_folder} INSTALL_RPATH $ORIGIN BUILD_WITH_INSTALL_RPATH ON)

install(TARGETS mpi_fortran EXPORT TesseraTargets LIBRARY DESTINATION lib)
set(interfaces mpif.h mpif-ext.h mpi.mod mpi_ext.mod mpi_f08.mod mpi_f08_ext.mod)
list(TRANSFORM interfaces PREPEND ${include_folder}/)
install(FILES ${interfaces} DESTINATION include)
install(FILES ${checking_header} DESTINATION include/tessera/integer8)
