target_sources(tessera_engine PRIVATE
  activities.cpp
  background.cpp
  stall.cpp
)
