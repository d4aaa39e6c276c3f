target_sources(tessera_engine PRIVATE object.cpp)
