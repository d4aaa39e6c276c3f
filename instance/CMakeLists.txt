tessera_add_layer(instance
  call_mode.cpp
  finalize_barrier.cpp
  hooks.cpp
  instance.cpp
  process_sets.cpp
  progress_thread.cpp
  session.cpp
  thread_level.cpp
  tool/categories.cpp
  tool/control_variables.cpp
  tool/events.cpp
  tool/interface.cpp
  tool/performance_variables.cpp
  tool/watcher.cpp
  world.cpp
)
target_link_libraries(tessera_instance PUBLIC tessera_engine tessera_hook)
