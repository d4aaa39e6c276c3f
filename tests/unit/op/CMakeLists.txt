tessera_add_unit_test(op SOURCES op_test.cpp short_reals_test.cpp LIBRARIES tessera_engine)
