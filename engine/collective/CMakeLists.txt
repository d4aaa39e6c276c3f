target_sources(tessera_engine PRIVATE
  bcol_services.cpp
  collective.cpp
  execution.cpp
  vote.cpp
  coll_services.cpp
)
