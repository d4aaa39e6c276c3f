target_sources(tessera_engine PRIVATE
  bootstrap.cpp
  collective.cpp
  error_allreduce.cpp
  execution.cpp
  hidden_duplicate.cpp
  message_services.cpp
  services.cpp
  staging.cpp
)
