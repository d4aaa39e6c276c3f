tessera_add_layer(info key_values.cpp)
