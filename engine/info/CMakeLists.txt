target_sources(tessera_engine PRIVATE environment.cpp info.cpp memory_kinds.cpp)
