# One library, to which each folder adds its sources.
tessera_add_layer(engine)
target_link_libraries(tessera_engine PUBLIC tessera_core tessera_info tessera_pmi tessera_btl tessera_coll)

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
