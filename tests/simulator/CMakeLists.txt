# The host of the simulated ranks moves millions of messages, so it alone is optimised.
add_library(simulator STATIC comparison.cpp job.cpp network.cpp placement.cpp services.cpp workload.cpp)
target_compile_options(simulator PRIVATE ${TESSERA_OPTIMISATION})
tessera_use_precompiled(precompiled_for_product simulator)
target_compile_definitions(simulator PRIVATE PLUGIN_FOLDER="${PROJECT_BINARY_DIR}/lib/tessera")
target_include_directories(simulator PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(simulator PUBLIC tessera_engine tessera_hardware)
add_dependencies(simulator mca_coll_basic mca_coll_tuned mca_coll_inter mca_coll_ml mca_bcol_p2p mca_bcol_sm)

tessera_add_unit_test(simulator SOURCES flat_test.cpp hierarchy_test.cpp LIBRARIES simulator)
