target_sources(tessera_core PRIVATE
  explain.cpp
  host_services.cpp
  initial_errhandler.cpp
  messages.cpp
)
