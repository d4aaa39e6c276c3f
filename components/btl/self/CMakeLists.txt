tessera_add_component(btl self self.cpp)
