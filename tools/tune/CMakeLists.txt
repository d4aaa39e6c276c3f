add_executable(tessera_tune algorithms.cpp decisions.cpp jobs.cpp main.cpp thresholds.cpp)
tessera_use_precompiled(precompiled_for_product tessera_tune)
tessera_compile_by_folder(tessera_tune)
target_link_libraries(tessera_tune PRIVATE tessera_probes)
install(TARGETS tessera_tune RUNTIME DESTINATION bin)

tessera_add_probe(tessera_tune_probe probe.cpp workload.cpp)
