set(targets fuzz.cpp handshake_targets.cpp launcher_targets.cpp network_targets.cpp parameter_targets.cpp pmi_targets.cpp
  ${PROJECT_SOURCE_DIR}/components/plm/slurm/node_list.cpp
  ${PROJECT_SOURCE_DIR}/components/btl/tcp/addresses.cpp
  ${PROJECT_SOURCE_DIR}/components/btl/tcp/silence.cpp
  ${PROJECT_SOURCE_DIR}/components/btl/tcp/stream.cpp)

add_executable(replay_seeds replay.cpp ${targets})
target_link_libraries(replay_seeds PRIVATE tessera_engine tessera_launcher pmi_shared wrapper_command GTest::gtest)
tessera_use_precompiled(precompiled_for_tests replay_seeds)
add_test(NAME fuzz/seeds COMMAND replay_seeds ${CMAKE_CURRENT_SOURCE_DIR}/seeds)

if(NOT TESSERA_SANITIZE MATCHES "fuzzer-no-link")
  return()
endif()

# These need only the core, and the rest of their layers would take minutes to build.
set(parsers engine/dynamic/port_name frameworks/pmi/pieces frameworks/pmi/process_mapping)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")

add_executable(fuzzer fuzzer_entry.cpp ${targets} ${parsers})
target_compile_options(fuzzer PRIVATE -O1)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_link_libraries(fuzzer PRIVATE tessera_launcher pmi_shared wrapper_command)
