target_sources(tessera_engine PRIVATE receiver.cpp sender.cpp)
