target_sources(tessera_engine PRIVATE
  connection.cpp
  leader_socket.cpp
  port.cpp
  port_name.cpp
)
