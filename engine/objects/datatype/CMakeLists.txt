target_sources(tessera_engine PRIVATE
  arrays.cpp
  buffer.cpp
  constructors.cpp
  datatype.cpp
  decoding.cpp
  external32.cpp
  loop.cpp
  parameterised.cpp
  predefined.cpp
  signature.cpp
)
