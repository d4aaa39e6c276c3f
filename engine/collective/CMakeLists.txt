target_sources(tessera_engine PRIVATE
  collective.cpp
  execution.cpp
  services.cpp
  vote.cpp
)
