# What an installation holds besides its targets: the system's parameter file, and the package for find_package.
include(CMakePackageConfigHelpers)

tessera_install_files(etc etc/tessera-mca-params.conf)

# Programs know their installation by this folder.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/tessera)
install(DIRECTORY DESTINATION lib/tessera)

write_basic_package_version_file(TesseraConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(TARGETS tessera_plugin EXPORT TesseraTargets)
install(EXPORT TesseraTargets NAMESPACE Tessera:: DESTINATION lib/cmake/Tessera)
install(FILES cmake/TesseraConfig.cmake cmake/Components.cmake cmake/component.map
  ${PROJECT_BINARY_DIR}/TesseraConfigVersion.cmake DESTINATION lib/cmake/Tessera)

# The target tessera_product builds what is installed, without the tests.
function(tessera_add_to_product folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  get_directory_property(subfolders DIRECTORY ${folder} SUBDIRECTORIES)
  list(REMOVE_ITEM targets tessera_product)
  if(targets)
    add_dependencies(tessera_product ${targets})
  endif()
  foreach(subfolder IN LISTS subfolders)
    tessera_add_to_product(${subfolder})
  endforeach()
endfunction()

add_custom_target(tessera_product)
tessera_add_to_product(${PROJECT_SOURCE_DIR})
