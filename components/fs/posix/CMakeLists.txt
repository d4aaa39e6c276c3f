tessera_add_component(fs posix posix.cpp)
