add_executable(tessera_info_program binary.cpp listing.cpp main.cpp mpichversion.cpp ompi_info.cpp print.cpp)
set_target_properties(tessera_info_program PROPERTIES OUTPUT_NAME tessera_info)
tessera_use_precompiled(precompiled_for_product tessera_info_program)
install(TARGETS tessera_info_program RUNTIME DESTINATION bin)

# A script that finds Tessera's mpiexec must not go on to ask another MPI, further along PATH, about it.
foreach(name IN ITEMS ompi_info mpichversion)
  tessera_install_link(bin/${name} tessera_info)
endforeach()

# The library's parameters are declared all over its layers and bindings, so all their objects are linked in. The
# linker then drops all but the declarations.
get_property(layers GLOBAL PROPERTY TESSERA_LIBRARY_LAYERS)
foreach(layer IN LISTS layers)
  target_link_libraries(tessera_info_program PRIVATE ${layer} $<TARGET_OBJECTS:${layer}>)
endforeach()
target_link_libraries(tessera_info_program PRIVATE tessera_bindings tessera_binaries)
