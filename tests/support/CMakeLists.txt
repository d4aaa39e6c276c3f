add_library(run_tests STATIC run_tests.cpp)
target_include_directories(run_tests PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(run_tests PUBLIC GTest::gtest)

add_library(test_main STATIC main.cpp)
target_link_libraries(test_main PUBLIC run_tests)

add_executable(sample_tests sample_tests.cpp)
target_link_libraries(sample_tests PRIVATE test_main)

tessera_use_precompiled(precompiled_for_tests run_tests test_main sample_tests)
