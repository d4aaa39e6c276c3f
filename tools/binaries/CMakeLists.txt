# What mpiexec and tessera_info find out about programs without running them.
tessera_add_layer(binaries linkage.cpp own_mpi.cpp)
target_link_libraries(tessera_binaries PUBLIC tessera_core)
