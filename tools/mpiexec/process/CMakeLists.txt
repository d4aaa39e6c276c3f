target_sources(tessera_launcher PRIVATE descendants.cpp drop_ins.cpp executable.cpp signals.cpp start.cpp)
