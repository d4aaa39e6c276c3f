target_sources(tessera_engine PRIVATE
  class_texts.cpp
  error_codes.cpp
  error_handler.cpp
)
