target_sources(tessera_engine PRIVATE
  cartesian.cpp
  dimensions.cpp
  distributed_graph.cpp
  graph.cpp
  virtual_topology.cpp
)
