tessera_add_unit_test(packets SOURCES packets_test.cpp LIBRARIES Tessera::Plugin)
