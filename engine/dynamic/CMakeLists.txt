target_sources(tessera_engine PRIVATE
  connection.cpp
  departure.cpp
  line.cpp
  meeting.cpp
  port.cpp
  port_name.cpp
  sockets.cpp
)
