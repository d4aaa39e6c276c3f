set(targets fuzz.cpp launcher_targets.cpp network_targets.cpp parameter_targets.cpp pmi_targets.cpp
  ${PROJECT_SOURCE_DIR}/components/btl/tcp/addresses.cpp
  ${PROJECT_SOURCE_DIR}/components/btl/tcp/stream.cpp)

add_executable(replay_seeds replay.cpp ${targets})
target_link_libraries(replay_seeds PRIVATE tessera_engine tessera_launcher pmi_shared wrapper_command GTest::gtest)
tessera_use_precompiled(precompiled_for_tests replay_seeds)
add_test(NAME fuzz/seeds COMMAND replay_seeds ${CMAKE_CURRENT_SOURCE_DIR}/seeds)

if(NOT TESSERA_SANITIZE MATCHES "fuzzer-no-link")
  return()
endif()

# The layers' libraries would take minutes to build. These are the parsers, and what they call.
set(parsers
  core/arena core/error core/escaped_command core/format core/installation core/job_memory core/limits core/lock
  core/nearest core/topology core/wait core/wake_socket
  core/files core/mca/inspect_shared_object core/mca/manifest core/mca/open_mpi_names core/mca/parameter_file
  core/mca/selection core/mca/settings core/mca/text core/mca/value
  engine/dynamic/port_name
  frameworks/pmi/pieces frameworks/pmi/process_mapping frameworks/pmi/rank_list
  tools/mpiexec/distribution tools/mpiexec/executable tools/mpiexec/flags tools/mpiexec/hosts tools/mpiexec/mapping
  tools/mpiexec/options tools/mpiexec/policy tools/mpiexec/slurm tools/mpiexec/spawn_order
  tools/mpiexec/surroundings tools/mpiexec/text tools/mpiexec/wire tools/wrappers/command)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")

add_executable(fuzzer fuzzer_entry.cpp ${targets} ${parsers})
target_include_directories(fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(fuzzer PRIVATE TESSERA_VERSION="${PROJECT_VERSION}" _GLIBCXX_ASSERTIONS)
target_compile_options(fuzzer PRIVATE -O1)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzzer PRIVATE pmi_shared PkgConfig::hwloc)
