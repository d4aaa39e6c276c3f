tessera_add_component(coll ml blocks.cpp hierarchy.cpp ladder.cpp ml.cpp pipeline.cpp)
