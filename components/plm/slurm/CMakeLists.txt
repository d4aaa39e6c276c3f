tessera_add_component(plm slurm node_list.cpp slurm.cpp)
