add_executable(scripted_rank scripted_rank.cpp)
target_link_libraries(scripted_rank PRIVATE tessera_pmi)
add_dependencies(scripted_rank mpiexec mca_pmi_native mca_pmi_singleton)

# Each function named test_* in these files is a test.
foreach(file IN ITEMS deaths.sh ending.sh hosts.sh joining.sh starting.sh streams.sh)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  file(STRINGS ${file} definitions REGEX "^test_[a-z0-9_]+\\(\\)")
  foreach(definition IN LISTS definitions)
    string(REGEX REPLACE "^test_([a-z0-9_]+).*" "\\1" name "${definition}")
    add_test(NAME launcher/${name}
      COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR} $<TARGET_FILE:scripted_rank> ${file} ${name})
    set_tests_properties(launcher/${name} PROPERTIES TIMEOUT 120)
  endforeach()
endforeach()
