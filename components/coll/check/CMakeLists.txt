tessera_add_component(coll check check.cpp claim.cpp judgement.cpp)
