# tessera_add_component(FRAMEWORK NAME SOURCE...): builds and installs lib/tessera/mca_FRAMEWORK_NAME.so and its
# manifest. The target is called mca_FRAMEWORK_NAME; link further libraries to it as PRIVATE.
function(tessera_add_component framework name)
  set(target mca_${framework}_${name})
  set(folder ${PROJECT_BINARY_DIR}/lib/tessera)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/component.map)

  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE Tessera::Plugin)
  set_target_properties(${target} PROPERTIES
    PREFIX ""
    LIBRARY_OUTPUT_DIRECTORY $<1:${folder}>
    LINK_DEPENDS ${exports}
    C_VISIBILITY_PRESET hidden
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
  if(CMAKE_CXX_COMPILER_LOADED)
    target_compile_features(${target} PRIVATE cxx_std_20)
  endif()
  # CMake does not optimise unless it is given a build type.
  if(NOT "${CMAKE_C_FLAGS} ${CMAKE_CXX_FLAGS}" MATCHES "(^| )-O")
    target_compile_options(${target} PRIVATE $<$<CONFIG:>:-O2>)
  endif()
  # The build id ties the manifest to this very file.
  target_link_options(${target} PRIVATE LINKER:--build-id "SHELL:-Xlinker \"--version-script=${exports}\"")

  set(manifest ${folder}/${target}.manifest)
  add_custom_command(TARGET ${target} POST_BUILD
    COMMAND Tessera::write_manifest $<TARGET_FILE:${target}> ${manifest}
    BYPRODUCTS ${manifest}
    VERBATIM)
  install(TARGETS ${target} LIBRARY DESTINATION lib/tessera)
  install(FILES ${manifest} DESTINATION lib/tessera)
endfunction()
