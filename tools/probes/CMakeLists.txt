tessera_add_layer(probes outcome.cpp)
target_link_libraries(tessera_probes PUBLIC tessera_launcher)

# An MPI program that one of the tools runs on the hosts.
function(tessera_add_probe name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE Tessera::MPI Tessera::Plugin)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(${name} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec INSTALL_RPATH "$ORIGIN/../lib")
  install(TARGETS ${name} RUNTIME DESTINATION libexec)
endfunction()
