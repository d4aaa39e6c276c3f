tessera_add_layer(pmi
  exchanges.cpp
  launcher.cpp
  node_map.cpp
  pieces.cpp
  process_mapping.cpp
  selection.cpp
)
target_link_libraries(tessera_pmi PUBLIC tessera_core)
