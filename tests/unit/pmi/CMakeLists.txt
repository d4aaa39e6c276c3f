tessera_add_unit_test(pmi SOURCES pmi_test.cpp LIBRARIES tessera_pmi pmi_shared)
