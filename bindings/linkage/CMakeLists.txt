tessera_add_layer(linkage mixture.cpp)
