target_sources(tessera_engine PRIVATE
  recovery.cpp
)
