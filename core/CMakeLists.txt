# One library, to which each folder adds its sources.
tessera_add_layer(core)

# fmt's headers without its shared library; see base/format.cpp.
target_include_directories(tessera_core SYSTEM PUBLIC $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(tessera_core PUBLIC Threads::Threads Boost::headers PRIVATE ${CMAKE_DL_LIBS})
if(TESSERA_ICONV_LIBRARY)
  target_link_libraries(tessera_core PRIVATE ${TESSERA_ICONV_LIBRARY})
endif()

add_subdirectory(base)
add_subdirectory(os)
add_subdirectory(mca)
add_subdirectory(sync)
add_subdirectory(shm)
add_subdirectory(report)
