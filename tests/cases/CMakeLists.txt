# Whole programs and scripts, run on an installation. run.sh says what a case is.
file(GLOB cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  */[a-z]*.c */[a-z]*.f */[a-z]*.f90 */[a-z]*.sh)
foreach(case IN LISTS cases)
  cmake_path(REMOVE_EXTENSION case OUTPUT_VARIABLE name)
  add_test(NAME cases/${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${TESSERA_TEST_PREFIX} ${CMAKE_CURRENT_SOURCE_DIR}/${case})
  set_tests_properties(cases/${name} PROPERTIES FIXTURES_REQUIRED installation SKIP_RETURN_CODE 77 TIMEOUT 300)
  # Emulated machines are too slow beside other work. "./dev guests" picks these by their label.
  if(name MATCHES "^guests/")
    set_tests_properties(cases/${name} PROPERTIES LABELS guests RUN_SERIAL ON TIMEOUT 3600)
  endif()
endforeach()

# The programs also run on the drop-in libraries, built by the other MPIs' wrappers. Left out are those that use
# mpi_f08, or what Debian's version of that MPI lacks.
set(beyond_both array_sections logical_and_numeric_reductions modern_interface sections_everywhere
  handle_integers large_counts session_buffered_exit)
set(beyond_mpich data_representation)
set(beyond_openmpi info_strings neighbours_short_ring null_process partitioned_two_peers removed_calls
  session_queries session_reopen text_limits tool_writes_before_start)
list(FILTER cases EXCLUDE REGEX "\\.sh$")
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
