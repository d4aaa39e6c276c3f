# mpi.h and libmpi_abi: the generated entry points, and what they need between their arguments and the engine.
file(GLOB adapters CONFIGURE_DEPENDS *.cpp)
set(removed ${PROJECT_SOURCE_DIR}/bindings/api/removed.txt)
set(interlanguage ${PROJECT_SOURCE_DIR}/bindings/api/interlanguage.txt)
set(note ${PROJECT_SOURCE_DIR}/bindings/api/note.txt)
set(header ${PROJECT_BINARY_DIR}/include/mpi.h)
set(extension_header ${PROJECT_BINARY_DIR}/include/mpi-ext.h)
foreach(chapter IN LISTS chapters)
  cmake_path(GET chapter STEM name)
  list(APPEND entry_points ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endforeach()
list(APPEND entry_points ${CMAKE_CURRENT_BINARY_DIR}/observers.cpp)

add_custom_command(
  OUTPUT ${header} ${extension_header} ${entry_points}
  COMMAND Python3::Interpreter -B ${PROJECT_SOURCE_DIR}/bindings/generator/generate.py
          --abi ${abi} --extensions ${extensions} --inline ${removed} --inline ${interlanguage} --inline ${note}
          --header ${header} --sources ${CMAKE_CURRENT_BINARY_DIR} ${chapters}
  DEPENDS ${chapters} ${generator} ${abi} ${extensions} ${removed} ${interlanguage} ${note}
  COMMENT "Generating mpi.h and the entry points"
  VERBATIM)

add_library(tessera_bindings OBJECT ${adapters} ${entry_points})
target_link_libraries(tessera_bindings PUBLIC tessera_arguments tessera_linkage)
tessera_use_precompiled(precompiled_for_product tessera_bindings)
tessera_compile_by_folder(tessera_bindings)
set_source_files_properties(environment_adapters.cpp PROPERTIES COMPILE_DEFINITIONS TESSERA_VERSION="${PROJECT_VERSION}")

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(mpi_abi SHARED on_load/line_buffering.cpp on_load/other_mpis.cpp)
add_library(Tessera::MPI ALIAS mpi_abi)
target_link_libraries(mpi_abi PRIVATE tessera_bindings)
target_include_directories(mpi_abi INTERFACE
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include> $<INSTALL_INTERFACE:include>)
# The library is never unloaded: peers may still write to what it has mapped.
target_link_options(mpi_abi PRIVATE "SHELL:-Xlinker \"--version-script=${exports}\"" LINKER:-z,nodelete,-z,defs)
set_target_properties(mpi_abi PROPERTIES SOVERSION 1 EXPORT_NAME MPI LINK_DEPENDS ${exports})

install(TARGETS mpi_abi EXPORT TesseraTargets LIBRARY DESTINATION lib)
install(FILES ${header} ${extension_header} DESTINATION include)
