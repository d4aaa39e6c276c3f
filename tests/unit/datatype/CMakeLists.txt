tessera_add_unit_test(datatype SOURCES datatype_test.cpp type_map.cpp LIBRARIES tessera_engine)
