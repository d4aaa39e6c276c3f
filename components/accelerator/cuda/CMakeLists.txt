tessera_add_component(accelerator cuda cuda.cpp driver.cpp queue.cpp)
