# One library, to which each folder adds its sources.
tessera_add_layer(launcher)
target_link_libraries(tessera_launcher PUBLIC tessera_binaries tessera_hardware tessera_hook tessera_plm)
target_link_libraries(tessera_launcher PRIVATE util)  # It holds openpty, before glibc 2.34.

add_subdirectory(base)
add_subdirectory(cli)
add_subdirectory(placement)
add_subdirectory(process)
add_subdirectory(tree)
add_subdirectory(stdio)
add_subdirectory(diagnosis)
add_subdirectory(node)
add_subdirectory(supervisor)

add_executable(mpiexec main.cpp)
tessera_use_precompiled(precompiled_for_product mpiexec)
target_link_libraries(mpiexec PRIVATE tessera_launcher)
# Loading the shared libstdc++ would take a fifth of a small job's time.
target_link_options(mpiexec PRIVATE -static-libstdc++ -static-libgcc)
# Debuggers look for these, in a stripped program too.
target_link_options(mpiexec PRIVATE "SHELL:-Xlinker \"--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/exports.list\"")
install(TARGETS mpiexec RUNTIME DESTINATION bin)
foreach(name IN ITEMS mpirun mpiexec.hydra orterun)
  tessera_install_link(bin/${name} mpiexec)
endforeach()
