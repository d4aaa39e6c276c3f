tessera_add_component(pmi native native.cpp ../shared/requests.cpp)
