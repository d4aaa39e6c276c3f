tessera_add_layer(arguments arguments.cpp data_arguments.cpp late_arguments.cpp
  locks.cpp p2p_arguments.cpp)
target_link_libraries(tessera_arguments PUBLIC tessera_instance)
