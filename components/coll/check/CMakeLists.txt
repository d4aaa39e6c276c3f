tessera_add_component(coll check check.cpp judgement.cpp summary.cpp)
