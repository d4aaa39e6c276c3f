tessera_add_layer(core
  arena.cpp
  cleanup.cpp
  error.cpp
  escaped_command.cpp
  explain.cpp
  files.cpp
  format.cpp
  framework.cpp
  host_services.cpp
  huge_pages.cpp
  initial_errhandler.cpp
  installation.cpp
  job_memory.cpp
  launch_settings.cpp
  limits.cpp
  lock.cpp
  mca/catalogue.cpp
  mca/declarations.cpp
  mca/inspect_shared_object.cpp
  mca/load_shared_object.cpp
  mca/manifest.cpp
  mca/open_mpi_names.cpp
  mca/parameter_file.cpp
  mca/selection.cpp
  mca/settings.cpp
  mca/text.cpp
  mca/value.cpp
  mca/warnings.cpp
  messages.cpp
  nearest.cpp
  parameters.cpp
  pool.cpp
  random.cpp
  wait.cpp
  wake_socket.cpp
)

# fmt's headers without its shared library; see format.cpp.
target_include_directories(tessera_core SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(tessera_core PUBLIC Threads::Threads)

target_link_libraries(tessera_core PRIVATE Boost::headers ${CMAKE_DL_LIBS})
set_source_files_properties(installation.cpp PROPERTIES COMPILE_DEFINITIONS TESSERA_VERSION="${PROJECT_VERSION}")

# Apart from the rest, so that only launchers load hwloc.
tessera_add_layer(hardware topology.cpp)
target_link_libraries(tessera_hardware PUBLIC tessera_core PRIVATE PkgConfig::hwloc)
