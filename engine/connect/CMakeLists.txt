target_sources(tessera_engine PRIVATE
  departure.cpp
  encryption.cpp
  handshake.cpp
)

# OpenSSL's headers without its library, which only jobs that connect to others load.
target_include_directories(tessera_engine SYSTEM PRIVATE ${openssl_INCLUDE_DIRS})
