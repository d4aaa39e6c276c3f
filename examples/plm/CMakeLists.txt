# cmake -S . -B build -DTessera_ROOT=PREFIX && cmake --build build
# EXAMPLE_NODEFILE=nodes mpiexec --mca mca_base_component_path build/lib/tessera ./a.out
cmake_minimum_required(VERSION 3.25)
project(ExamplePlm LANGUAGES CXX)

find_package(Tessera 0.1 REQUIRED)
tessera_add_component(plm example example.cpp)
