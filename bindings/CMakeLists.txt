file(GLOB chapters CONFIGURE_DEPENDS api/*.api)
file(GLOB generator CONFIGURE_DEPENDS generator/*.py)
file(GLOB adapters CONFIGURE_DEPENDS *.cpp)

set(abi ${PROJECT_SOURCE_DIR}/include/tessera/abi.h)
set(removed ${CMAKE_CURRENT_SOURCE_DIR}/api/removed.txt)
set(interlanguage ${CMAKE_CURRENT_SOURCE_DIR}/api/interlanguage.txt)
set(note ${CMAKE_CURRENT_SOURCE_DIR}/api/note.txt)
set(extensions ${PROJECT_SOURCE_DIR}/include/tessera/extensions.h)
set(header ${PROJECT_BINARY_DIR}/include/mpi.h)
set(extension_header ${PROJECT_BINARY_DIR}/include/mpi-ext.h)
foreach(chapter IN LISTS chapters)
  cmake_path(GET chapter STEM name)
  list(APPEND entry_points ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endforeach()

add_custom_command(
  OUTPUT ${header} ${extension_header} ${entry_points}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py
          --abi ${abi} --extensions ${extensions} --inline ${removed} --inline ${interlanguage} --inline ${note}
          --header ${header} --sources ${CMAKE_CURRENT_BINARY_DIR} ${chapters}
  DEPENDS ${chapters} ${generator} ${abi} ${extensions} ${removed} ${interlanguage} ${note}
  COMMENT "Generating mpi.h and the entry points"
  VERBATIM)

add_library(tessera_bindings OBJECT ${adapters} compat/mixture.cpp ${entry_points})
target_link_libraries(tessera_bindings PUBLIC tessera_instance)
tessera_use_precompiled(precompiled_for_product tessera_bindings)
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

# The drop-in libraries compile these too, for the values of the other MPIs.
set(fortran_chapters own.api removed.api)
set(fortran_adapters attributes.cpp bound_markers.cpp callbacks.cpp lengths.cpp plain_arguments.cpp
  properties.cpp sentinels.cpp strings.cpp)
list(TRANSFORM fortran_chapters PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/fortran/)
list(TRANSFORM fortran_adapters PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/fortran/)
add_library(tessera_trampolines OBJECT fortran/trampolines.cpp)
target_include_directories(tessera_trampolines PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(tessera_trampolines PRIVATE -O1)

# tessera_add_common_blocks(TARGET SOURCE DESTINATION): the library that fortran/sentinels.cpp opens beside TARGET.
function(tessera_add_common_blocks target source destination)
  add_library(${target}_blocks MODULE ${source})
  target_include_directories(${target}_blocks PRIVATE $<TARGET_PROPERTY:${target},INCLUDE_DIRECTORIES>)
  set_target_properties(${target}_blocks PROPERTIES OUTPUT_NAME tessera_common_blocks
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination})
  target_compile_options(${target}_blocks PRIVATE -fno-sanitize=address)  # It defines the blocks a second time.
  add_dependencies(${target}_blocks ${target})
  install(TARGETS ${target}_blocks LIBRARY DESTINATION ${destination})
endfunction()

add_subdirectory(fortran)

# A program that was built for another MPI lacks the sanitizer's runtime, so it could not load these.
if(NOT TESSERA_SANITIZE)
  add_subdirectory(compat)
endif()
