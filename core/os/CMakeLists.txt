target_sources(tessera_core PRIVATE
  call_sites.cpp
  elf_file.cpp
  files.cpp
  installation.cpp
  limits.cpp
  loaded_objects.cpp
  messages.cpp
  random.cpp
  symbols.cpp
)
# elfutils' headers without its library, which is loaded on demand.
target_include_directories(tessera_core SYSTEM PRIVATE ${libdw_INCLUDE_DIRS})
set_source_files_properties(installation.cpp TARGET_DIRECTORY tessera_core
  PROPERTIES COMPILE_DEFINITIONS TESSERA_VERSION="${PROJECT_VERSION}")

# hwloc's headers without its library, which is loaded on demand.
tessera_add_layer(hardware topology.cpp)
target_link_libraries(tessera_hardware PUBLIC tessera_core)
target_include_directories(tessera_hardware SYSTEM PRIVATE ${hwloc_INCLUDE_DIRS})
