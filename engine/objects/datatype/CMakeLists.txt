target_sources(tessera_engine PRIVATE
  arrays.cpp
  buffer.cpp
  constructors.cpp
  datatype.cpp
  decoding.cpp
  device_mover.cpp
  device_streams.cpp
  external32.cpp
  host_copy.cpp
  loop.cpp
  parameterised.cpp
  placements.cpp
  predefined.cpp
  signature.cpp
)
