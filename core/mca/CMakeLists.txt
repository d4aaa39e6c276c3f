target_sources(tessera_core PRIVATE
  catalogue.cpp
  declarations.cpp
  explain.cpp
  framework.cpp
  host_services.cpp
  inspect_shared_object.cpp
  launch_settings.cpp
  load_shared_object.cpp
  manifest.cpp
  open_mpi_names.cpp
  parameter_file.cpp
  parameters.cpp
  selection.cpp
  settings.cpp
  value.cpp
  warnings.cpp
)
