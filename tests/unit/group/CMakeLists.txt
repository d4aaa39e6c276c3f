tessera_add_unit_test(group SOURCES group_test.cpp LIBRARIES tessera_engine)
