file(GLOB chapters CONFIGURE_DEPENDS api/*.api)
file(GLOB generator CONFIGURE_DEPENDS generator/*.py)
file(GLOB adapters CONFIGURE_DEPENDS *.cpp)

set(abi ${PROJECT_SOURCE_DIR}/include/tessera/abi.h)
set(header ${PROJECT_BINARY_DIR}/include/mpi.h)
foreach(chapter IN LISTS chapters)
  cmake_path(GET chapter STEM name)
  list(APPEND entry_points ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endforeach()

add_custom_command(
  OUTPUT ${header} ${entry_points}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/generator/generate.py
          --abi ${abi} --header ${header} --sources ${CMAKE_CURRENT_BINARY_DIR} ${chapters}
  DEPENDS ${chapters} ${generator} ${abi}
  COMMENT "Generating mpi.h and the entry points"
  VERBATIM)

add_library(tessera_bindings OBJECT ${adapters} ${entry_points})
target_link_libraries(tessera_bindings PUBLIC tessera_engine)
