add_library(wrapper_command STATIC command.cpp)
target_link_libraries(wrapper_command PUBLIC tessera_core)

add_executable(mpicc main.cpp)
target_link_libraries(mpicc PRIVATE wrapper_command)
install(TARGETS mpicc RUNTIME DESTINATION bin)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
# Meson tries every name of a language and takes the highest version, so none may be left to another MPI.
foreach(name mpicxx mpic++ mpiCC mpifort mpif90 mpif77)
  file(CREATE_LINK mpicc ${PROJECT_BINARY_DIR}/bin/${name} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/bin/${name} DESTINATION bin)
endforeach()
