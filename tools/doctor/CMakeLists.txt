add_executable(tessera_doctor examination.cpp findings.cpp jobs.cpp main.cpp report.cpp)
tessera_use_precompiled(precompiled_for_product tessera_doctor)
tessera_compile_by_folder(tessera_doctor)
target_link_libraries(tessera_doctor PRIVATE tessera_probes)
install(TARGETS tessera_doctor RUNTIME DESTINATION bin)

tessera_add_probe(tessera_doctor_probe probe.cpp)
