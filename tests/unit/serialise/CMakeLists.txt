tessera_add_unit_test(serialise SOURCES serialise_test.cpp LIBRARIES Tessera::Plugin)
