cmake_minimum_required(VERSION 3.25)
project(BrokenPlm LANGUAGES C)

find_package(Tessera 0.1 REQUIRED)
tessera_add_component(plm broken broken.c)
