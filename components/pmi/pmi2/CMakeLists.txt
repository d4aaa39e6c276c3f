tessera_add_component(pmi pmi2 pmi2.cpp)
target_link_libraries(mca_pmi_pmi2 PRIVATE pmi_shared)
