# cmake -S . -B build -DTessera_ROOT=PREFIX && cmake --build build
# mpiexec --mca mca_base_component_path build/lib/tessera --mca hook example -n 4 ./a.out
cmake_minimum_required(VERSION 3.25)
project(ExampleHook LANGUAGES CXX)

find_package(Tessera 0.1 REQUIRED)
tessera_add_component(hook example example.cpp)
