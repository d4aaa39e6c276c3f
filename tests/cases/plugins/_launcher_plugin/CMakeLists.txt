cmake_minimum_required(VERSION 3.25)
project(LauncherPlugin LANGUAGES C)

find_package(Tessera 0.1 REQUIRED)
tessera_add_component(pmi folder folder.c)
