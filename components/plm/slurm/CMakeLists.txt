tessera_add_component(plm slurm node_list.cpp slurm.cpp)
tessera_compile_by_folder(mca_plm_slurm)
