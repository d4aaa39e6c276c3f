find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

# The seconds that a test may take if it sets no TIMEOUT, so that no hang holds a run for good.
file(WRITE ${PROJECT_BINARY_DIR}/CTestConfiguration.ini "TimeOut: 600\n")

# Optimising test code would triple its build time and find nothing.
add_compile_options(-O0)

tessera_add_precompiled(precompiled_for_tests <filesystem> <fstream> <random> <set> <thread> <gtest/gtest.h>)
target_link_libraries(precompiled_for_tests PRIVATE GTest::gtest)

add_custom_target(unit_tests)

# tessera_add_unit_test(NAME SOURCES file... LIBRARIES target...): a GoogleTest program that starts no job.
function(tessera_add_unit_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "SOURCES;LIBRARIES")
  add_executable(unit_${name} ${test_SOURCES})
  target_include_directories(unit_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(unit_${name} PRIVATE ${test_LIBRARIES} test_main)
  tessera_use_precompiled(precompiled_for_tests unit_${name})
  tessera_compile_by_folder(unit_${name})
  add_dependencies(unit_tests unit_${name})
  add_test(NAME unit/${name} COMMAND unit_${name} --gtest_brief=1)
  set_tests_properties(unit/${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

# Where a test that requires the fixture "installation" finds it.
set(TESSERA_TEST_PREFIX "${CMAKE_CURRENT_BINARY_DIR}/moved prefix")

# Each folder of tests has a list of its own.
file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt unit/*/CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
