target_sources(tessera_core PRIVATE
  elf_file.cpp
  files.cpp
  installation.cpp
  limits.cpp
  random.cpp
  search_path.cpp
)
set_source_files_properties(installation.cpp TARGET_DIRECTORY tessera_core
  PROPERTIES COMPILE_DEFINITIONS TESSERA_VERSION="${PROJECT_VERSION}")

# Apart from the rest, so that only launchers load hwloc.
tessera_add_layer(hardware topology.cpp)
target_link_libraries(tessera_hardware PUBLIC tessera_core PRIVATE PkgConfig::hwloc)
