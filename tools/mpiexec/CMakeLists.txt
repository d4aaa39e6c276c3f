tessera_add_layer(launcher
  arbiter.cpp
  branch.cpp
  capture.cpp
  census.cpp
  crew.cpp
  daemon.cpp
  daemons.cpp
  diagnosis.cpp
  distribution.cpp
  drop_ins.cpp
  executable.cpp
  flags.cpp
  front.cpp
  hosts.cpp
  input.cpp
  job.cpp
  jobs.cpp
  lines.cpp
  link.cpp
  mapping.cpp
  options.cpp
  output.cpp
  own_mpi.cpp
  patron.cpp
  plan.cpp
  policy.cpp
  processes.cpp
  ranks.cpp
  request_socket.cpp
  signals.cpp
  sink.cpp
  slurm.cpp
  spawn.cpp
  spawn_order.cpp
  station.cpp
  supervisor.cpp
  surroundings.cpp
  text.cpp
  tree.cpp
  wire.cpp
)
target_link_libraries(tessera_launcher PUBLIC tessera_binaries tessera_hardware)

add_executable(mpiexec main.cpp)
target_link_libraries(mpiexec PRIVATE tessera_launcher)
# Loading the shared libstdc++ would take a fifth of a small job's time.
target_link_options(mpiexec PRIVATE -static-libstdc++ -static-libgcc)
install(TARGETS mpiexec RUNTIME DESTINATION bin)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
file(CREATE_LINK mpiexec ${PROJECT_BINARY_DIR}/bin/mpirun SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/bin/mpirun DESTINATION bin)
