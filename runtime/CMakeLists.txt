tessera_add_layer(runtime
  address_cache.cpp
  addresses.cpp
  descriptor_socket.cpp
  exchanges.cpp
  failures.cpp
  host_memory.cpp
  host_segment.cpp
  job.cpp
  localities.cpp
  messages.cpp
  names.cpp
  remote_jobs.cpp
  services.cpp
  spawn.cpp
)
target_link_libraries(tessera_runtime PUBLIC tessera_pmi tessera_info PRIVATE tessera_hardware tessera_hook)
