target_sources(tessera_engine PRIVATE
  error_codes.cpp
  error_handler.cpp
)
