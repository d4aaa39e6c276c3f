target_sources(tessera_engine PRIVATE
  algebra.cpp
  group.cpp
)
