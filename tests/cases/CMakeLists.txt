# Whole programs and scripts. run.sh says what a case is. They use Tessera as its users do: installed, then moved to
# a path with a space in it.
add_test(NAME cases/install_and_move
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install_and_move.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
          ${TESSERA_TEST_PREFIX})
set_tests_properties(cases/install_and_move PROPERTIES FIXTURES_SETUP installation)

# Programs with the library's inner parts, which cases find in $BUILD/tests.
add_executable(open_framework plugins/_open_framework.cpp)
target_link_libraries(open_framework PRIVATE tessera_core)
add_executable(scripted_rank mpiexec/_scripted_rank.cpp)
target_link_libraries(scripted_rank PRIVATE tessera_runtime)

file(GLOB cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  */[a-z]*.c */[a-z]*.f */[a-z]*.f90 */[a-z]*.sh)
foreach(case IN LISTS cases)
  cmake_path(REMOVE_EXTENSION case OUTPUT_VARIABLE name)
  add_test(NAME cases/${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${TESSERA_TEST_PREFIX} ${CMAKE_CURRENT_SOURCE_DIR}/${case})
  set_tests_properties(cases/${name} PROPERTIES
    ENVIRONMENT BUILD=${PROJECT_BINARY_DIR} FIXTURES_REQUIRED installation SKIP_RETURN_CODE 77 TIMEOUT 300)
  # Emulated machines are too slow beside other work. "./dev guests" picks these by their label.
  if(name MATCHES "^guests/")
    set_tests_properties(cases/${name} PROPERTIES LABELS guests RUN_SERIAL ON TIMEOUT 3600)
  endif()
endforeach()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12\\."
   AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT TESSERA_SANITIZE)
  set_property(TEST cases/installation/instruction_counts APPEND PROPERTY ENVIRONMENT RECORDED_BUILD=yes)
endif()

# The programs also run on the drop-in libraries, built by the other MPIs' wrappers. Left out are those that use
# what Debian's version of that MPI lacks.
set(beyond_both handle_integers large_counts modern_interface section_of_components session_buffered_exit)
set(beyond_mpich data_representation)
set(beyond_openmpi array_sections info_strings neighbours_short_ring null_process partitioned_two_peers
  removed_calls rules_as_hint sections_everywhere session_queries session_reopen short_reals text_limits
  tool_writes_before_start)
list(FILTER cases EXCLUDE REGEX "\\.sh$")
foreach(stem IN LISTS beyond_both beyond_mpich beyond_openmpi)
  if(NOT cases MATCHES "/${stem}\\.")
    message(FATAL_ERROR "No case is called ${stem}; take it out of the lists above")
  endif()
endforeach()
foreach(family IN ITEMS openmpi mpich)
  foreach(case IN LISTS cases)
    cmake_path(GET case STEM stem)
    if(NOT stem IN_LIST beyond_both AND NOT stem IN_LIST beyond_${family})
      set(name built_for_${family}/${case})
      add_test(NAME ${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${TESSERA_TEST_PREFIX} ${CMAKE_CURRENT_SOURCE_DIR}/${case})
      set_tests_properties(${name} PROPERTIES
        ENVIRONMENT BUILT_FOR=${family} FIXTURES_REQUIRED installation SKIP_RETURN_CODE 77 TIMEOUT 300)
    endif()
  endforeach()
endforeach()
