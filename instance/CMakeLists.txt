tessera_add_layer(instance
  explanation.cpp
  instance.cpp
  process_sets.cpp
  session.cpp
  thread_level.cpp
  world.cpp
)
target_link_libraries(tessera_instance PUBLIC tessera_engine)
