tessera_add_component(accelerator cuda cuda.cpp driver.cpp queue.cpp)
tessera_compile_by_folder(mca_accelerator_cuda)
