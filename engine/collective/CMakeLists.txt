target_sources(tessera_engine PRIVATE
  bcol_services.cpp
  collective.cpp
  execution.cpp
  coll_services.cpp
)
