# A project of its own, which a case builds against the installation.
cmake_minimum_required(VERSION 3.25)
project(Stranger LANGUAGES CXX)

find_package(Tessera 0.1 REQUIRED)
tessera_add_component(demo stranger stranger.cpp)
