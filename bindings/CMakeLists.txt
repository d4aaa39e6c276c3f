file(GLOB chapters CONFIGURE_DEPENDS api/*.api)
file(GLOB generator CONFIGURE_DEPENDS generator/*.py)
set(abi ${PROJECT_SOURCE_DIR}/include/tessera/abi.h)
set(extensions ${PROJECT_SOURCE_DIR}/include/tessera/extensions.h)

add_subdirectory(linkage)
add_subdirectory(arguments)
add_subdirectory(c)

# The drop-in libraries compile these too, for the values of the other MPIs.
set(fortran_chapters own.api removed.api)
set(fortran_adapters attributes.cpp bound_markers.cpp callbacks.cpp lengths.cpp plain_arguments.cpp
  properties.cpp sentinels.cpp strings.cpp)
set(section_adapters layout.cpp native_descriptor.cpp section.cpp)
list(TRANSFORM fortran_chapters PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/fortran/)
list(TRANSFORM fortran_adapters PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/fortran/)
list(TRANSFORM section_adapters PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/fortran/)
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
