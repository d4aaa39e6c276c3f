tessera_add_layer(pmi card_cache.cpp cards.cpp host_cards.cpp pieces.cpp pmi.cpp store.cpp)
target_link_libraries(tessera_pmi PUBLIC tessera_core)
