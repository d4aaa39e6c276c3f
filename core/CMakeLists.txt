tessera_add_layer(core
  cleanup.cpp
  error.cpp
  format.cpp
  lock.cpp
  messages.cpp
  nearest.cpp
  pool.cpp
  wait.cpp
)

# fmt's headers without its shared library; see format.cpp.
target_include_directories(tessera_core SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(tessera_core PUBLIC Threads::Threads)
