# tessera_add_layer(NAME SOURCE...): a static library tessera_NAME whose headers are included by their
# path from the project's root, as in "core/base/pool.hpp".
function(tessera_add_layer name)
  add_library(tessera_${name} STATIC ${ARGN})
  target_include_directories(tessera_${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(tessera_${name} PUBLIC Tessera::Plugin)
  tessera_use_precompiled(precompiled_for_product tessera_${name})
  # Deferred, because subfolders may add sources. EVAL fixes the name while it is still known.
  cmake_language(EVAL CODE "cmake_language(DEFER CALL tessera_compile_by_folder tessera_${name})")

  # tessera_info lists the parameters that these declare.
  cmake_path(RELATIVE_PATH CMAKE_CURRENT_SOURCE_DIR BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE folder)
  if(NOT folder MATCHES "^(tools|tests)")
    set_property(GLOBAL APPEND PROPERTY TESSERA_LIBRARY_LAYERS tessera_${name})
  endif()
endfunction()

# tessera_install_files(DESTINATION FILE...): installs files, and puts them in the same place in the build tree.
function(tessera_install_files destination)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    cmake_path(ABSOLUTE_PATH file)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${destination})
    file(CREATE_LINK ${file} ${PROJECT_BINARY_DIR}/${destination}/${name} SYMBOLIC)
  endforeach()
  install(FILES ${ARGN} DESTINATION ${destination})
endfunction()

# tessera_install_link(PATH TARGET): a symbolic link at that path in the installation and in the build tree.
function(tessera_install_link path target)
  cmake_path(GET path PARENT_PATH folder)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  file(CREATE_LINK ${target} ${PROJECT_BINARY_DIR}/${path} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${path} DESTINATION ${folder})
endfunction()
