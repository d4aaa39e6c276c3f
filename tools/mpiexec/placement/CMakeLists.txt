target_sources(tessera_launcher PRIVATE distribution.cpp gpus.cpp mapping.cpp pinning.cpp)
