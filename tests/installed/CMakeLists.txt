# These tests use Tessera as its users do: installed, then moved to a path with a space in it.
add_test(NAME installed/install_and_move
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_and_move.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
          ${TESSERA_TEST_PREFIX})
set_tests_properties(installed/install_and_move PROPERTIES FIXTURES_SETUP installation)

add_executable(open_framework open_framework.cpp)
target_link_libraries(open_framework PRIVATE tessera_core)

file(GLOB suites CONFIGURE_DEPENDS *.bats)
foreach(suite IN LISTS suites)
  cmake_path(GET suite STEM name)
  add_test(NAME installed/${name} COMMAND bats ${suite})
  set_tests_properties(installed/${name} PROPERTIES
    FIXTURES_REQUIRED installation
    TIMEOUT 300
    ENVIRONMENT "PREFIX=${TESSERA_TEST_PREFIX};BUILD=${PROJECT_BINARY_DIR};OPEN_FRAMEWORK=$<TARGET_FILE:open_framework>")
endforeach()

# The recorded counts hold only for the compiler and the kind of build that they were taken with.
add_test(NAME installed/short_calls_take_no_more_instructions
  COMMAND ${PROJECT_SOURCE_DIR}/bench/instructions ${TESSERA_TEST_PREFIX})
set_tests_properties(installed/short_calls_take_no_more_instructions PROPERTIES FIXTURES_REQUIRED installation)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\."
   OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" OR NOT CMAKE_BUILD_TYPE STREQUAL "Release" OR TESSERA_SANITIZE)
  set_tests_properties(installed/short_calls_take_no_more_instructions PROPERTIES DISABLED ON)
endif()
