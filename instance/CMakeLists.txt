tessera_add_layer(instance
  explanation.cpp
  farewell.cpp
  instance.cpp
  observation/check.cpp
  observation/observation.cpp
  observation/profile.cpp
  observation/trace.cpp
  observation/trace_file.cpp
  process_sets.cpp
  session.cpp
  thread_level.cpp
  world.cpp
)
target_link_libraries(tessera_instance PUBLIC tessera_engine)
