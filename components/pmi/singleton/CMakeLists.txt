tessera_add_component(pmi singleton server.cpp singleton.cpp ../shared/requests.cpp)
target_link_libraries(mca_pmi_singleton PRIVATE Threads::Threads)
tessera_compile_by_folder(mca_pmi_singleton)
