tessera_add_component(btl tcp addresses.cpp connector.cpp listener.cpp silence.cpp stream.cpp tcp.cpp)

# OpenSSL's headers without its library, which only jobs that encrypt load.
target_include_directories(mca_btl_tcp SYSTEM PRIVATE ${openssl_INCLUDE_DIRS})
