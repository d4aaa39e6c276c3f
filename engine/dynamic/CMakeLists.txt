target_sources(tessera_engine PRIVATE
  connect_handshake.cpp
  connection.cpp
  departure.cpp
  encryption.cpp
  line.cpp
  line_cipher.cpp
  port.cpp
  port_name.cpp
  sockets.cpp
)

# OpenSSL's headers without its library, which only jobs that meet load.
target_include_directories(tessera_engine SYSTEM PRIVATE ${libcrypto_INCLUDE_DIRS})
