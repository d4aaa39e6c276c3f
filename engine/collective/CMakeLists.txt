target_sources(tessera_engine PRIVATE
  bootstrap.cpp
  collective.cpp
  error_allreduce.cpp
  execution.cpp
  services.cpp
)
