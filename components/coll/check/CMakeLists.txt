tessera_add_component(coll check check.cpp judgement.cpp summary.cpp)
tessera_compile_by_folder(mca_coll_check)
