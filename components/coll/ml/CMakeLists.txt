tessera_add_component(coll ml blocks.cpp hierarchy.cpp level_stack.cpp ml.cpp pipeline.cpp sample.cpp scan.cpp uneven.cpp)
tessera_compile_by_folder(mca_coll_ml)
