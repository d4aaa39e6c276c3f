# A project of its own, which a case builds against the installation.
cmake_minimum_required(VERSION 3.25)
project(HierarchyPlugins LANGUAGES CXX)

find_package(Tessera 0.1 REQUIRED)
tessera_add_component(bcol star star.cpp)
tessera_add_component(coll curious curious.cpp)
