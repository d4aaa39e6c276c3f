tessera_add_unit_test(packets SOURCES cards_test.cpp packets_test.cpp registrations_test.cpp
  LIBRARIES Tessera::Plugin)
