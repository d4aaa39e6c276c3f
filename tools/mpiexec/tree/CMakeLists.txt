target_sources(tessera_launcher PRIVATE child_daemon.cpp environment.cpp link.cpp tree.cpp wire.cpp)
