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
