pkg_check_modules(pmix QUIET IMPORTED_TARGET pmix>=4.2.2)
if(NOT pmix_FOUND)
  message(NOTICE "Leaving out pmi/pmix, for srun --mpi=pmix and Open MPI's launchers: libpmix 4.2.2 or later was not found")
  return()
endif()

tessera_add_component(pmi pmix dynamic.cpp job_facts.cpp lost_clients.cpp pmix.cpp)
target_link_libraries(mca_pmi_pmix PRIVATE pmi_shared PkgConfig::pmix)
tessera_compile_by_folder(mca_pmi_pmix)
