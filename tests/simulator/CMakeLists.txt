# The runtime of the simulated ranks moves millions of messages, so it alone is optimised.
add_library(simulator STATIC comparison.cpp job.cpp network.cpp placement.cpp services.cpp workload.cpp)
target_compile_options(simulator PRIVATE ${TESSERA_OPTIMISATION})
tessera_use_precompiled(precompiled_for_product simulator)
tessera_compile_by_folder(simulator)
target_compile_definitions(simulator PRIVATE PLUGIN_FOLDER="${PROJECT_BINARY_DIR}/lib/tessera")
target_include_directories(simulator PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(simulator PUBLIC tessera_engine tessera_hardware)
add_dependencies(simulator mca_coll_basic mca_coll_tuned mca_coll_inter mca_coll_ml mca_bcol_p2p mca_bcol_sm)

tessera_add_unit_test(simulator SOURCES flat_test.cpp hierarchy_test.cpp rules_test.cpp LIBRARIES simulator)
# The longest test starts first, or the other CPUs would idle at the end.
set_tests_properties(unit/simulator PROPERTIES COST 100)

# The model of caches takes the place of a sanitizer's library, for a copy of bcol/sm.
if(NOT TESSERA_SANITIZE)
  file(GLOB watched_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/components/bcol/sm/*.cpp)
  add_library(watched_bcol_sm MODULE ${watched_sources} caches/watched_copies.cpp)
  target_include_directories(watched_bcol_sm BEFORE PRIVATE caches)
  target_link_libraries(watched_bcol_sm PRIVATE Tessera::Plugin)
  target_compile_options(watched_bcol_sm PRIVATE
    -O1 -fsanitize=thread -fno-builtin -U_FORTIFY_SOURCE $<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
  target_link_options(watched_bcol_sm PRIVATE LINKER:--wrap=memcpy,--wrap=memmove,--build-id)
  set(watched_folder ${CMAKE_CURRENT_BINARY_DIR}/watched)
  set_target_properties(watched_bcol_sm PROPERTIES
    PREFIX "" OUTPUT_NAME mca_bcol_sm LIBRARY_OUTPUT_DIRECTORY ${watched_folder})

  tessera_add_unit_test(large_host SOURCES caches/cache_model.cpp caches/large_host_test.cpp LIBRARIES simulator)
  target_compile_definitions(unit_large_host PRIVATE WATCHED_PLUGIN_FOLDER="${watched_folder}")
  set_target_properties(unit_large_host PROPERTIES ENABLE_EXPORTS ON)
  add_dependencies(unit_large_host watched_bcol_sm)
endif()
