# cmake -S . -B build -DTessera_ROOT=PREFIX && cmake --build build
# mpiexec --mca mca_base_component_path build/lib/tessera --explain -n 4 ./a.out
cmake_minimum_required(VERSION 3.25)
project(ExampleFs LANGUAGES CXX)

find_package(Tessera 0.1 REQUIRED)
tessera_add_component(fs example example.cpp)
