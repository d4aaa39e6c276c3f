target_sources(tessera_launcher PRIVATE deadlock_scan.cpp own_mpi.cpp snapshots.cpp)
