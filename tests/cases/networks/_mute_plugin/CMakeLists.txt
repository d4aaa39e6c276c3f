cmake_minimum_required(VERSION 3.25)
project(MutePlugin LANGUAGES C)

find_package(Tessera 0.1 REQUIRED)
set(pigeon ../_transport_plugin/pigeon.c)
set_source_files_properties(${pigeon} PROPERTIES COMPILE_DEFINITIONS tessera_component_entry=pigeon_entry)
tessera_add_component(btl mute mute.c ${pigeon})
