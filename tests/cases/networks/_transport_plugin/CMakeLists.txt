cmake_minimum_required(VERSION 3.25)
project(TransportPlugin LANGUAGES C)

find_package(Tessera 0.1 REQUIRED)
tessera_add_component(btl pigeon pigeon.c)
