target_sources(tessera_engine PRIVATE
  activities.cpp
  stall.cpp
)
