target_sources(tessera_core PRIVATE
  lock.cpp
  wait.cpp
  wake_socket.cpp
)
