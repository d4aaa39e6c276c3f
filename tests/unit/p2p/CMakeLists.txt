find_package(Threads REQUIRED)
tessera_add_unit_test(p2p SOURCES copy_costs_test.cpp copying_test.cpp match_queue_test.cpp shared_queue_test.cpp
  LIBRARIES tessera_core Threads::Threads)
set_tests_properties(unit/p2p PROPERTIES TIMEOUT 120)
