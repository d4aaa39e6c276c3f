tessera_add_unit_test(tcp
  SOURCES tcp_test.cpp tls_test.cpp ${PROJECT_SOURCE_DIR}/components/btl/tcp/addresses.cpp
  LIBRARIES Tessera::Plugin)
