# Whole programs and scripts, run on an installation. run.sh says what a case is.
file(GLOB cases CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
  */[a-z]*.c */[a-z]*.f */[a-z]*.f90 */[a-z]*.sh)
foreach(case IN LISTS cases)
  cmake_path(REMOVE_EXTENSION case OUTPUT_VARIABLE name)
  add_test(NAME cases/${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${TESSERA_TEST_PREFIX} ${CMAKE_CURRENT_SOURCE_DIR}/${case})
  set_tests_properties(cases/${name} PROPERTIES FIXTURES_REQUIRED installation SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
