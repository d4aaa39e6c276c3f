tessera_add_layer(pmi cards.cpp pmi.cpp)
target_link_libraries(tessera_pmi PUBLIC tessera_core)
