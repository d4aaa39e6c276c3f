target_sources(tessera_core PRIVATE
  biased_locks.cpp
  lock.cpp
  wait.cpp
  wake_socket.cpp
)
