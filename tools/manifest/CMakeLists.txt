add_executable(tessera_write_manifest main.cpp)
add_executable(Tessera::write_manifest ALIAS tessera_write_manifest)
target_link_libraries(tessera_write_manifest PRIVATE tessera_core)
set_target_properties(tessera_write_manifest PROPERTIES
  EXPORT_NAME write_manifest
  OUTPUT_NAME write_manifest
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/libexec/tessera)
install(TARGETS tessera_write_manifest EXPORT TesseraTargets RUNTIME DESTINATION libexec/tessera)
