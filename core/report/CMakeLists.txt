target_sources(tessera_core PRIVATE
  explanation.cpp
  initial_errhandler.cpp
)
