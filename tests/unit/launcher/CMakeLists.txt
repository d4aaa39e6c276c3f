tessera_add_unit_test(launcher
  SOURCES command_line_test.cpp hosts_test.cpp job_memory_test.cpp mapping_test.cpp watching_test.cpp
  LIBRARIES tessera_launcher)
