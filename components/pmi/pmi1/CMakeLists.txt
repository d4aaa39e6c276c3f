tessera_add_component(pmi pmi1 pmi1.cpp)
target_link_libraries(mca_pmi_pmi1 PRIVATE pmi_shared)
