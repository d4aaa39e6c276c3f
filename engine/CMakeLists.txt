# One library, to which each folder adds its sources.
tessera_add_layer(engine)
target_link_libraries(tessera_engine PUBLIC
  tessera_runtime tessera_accelerator tessera_btl tessera_coll tessera_fs Boost::headers)

add_subdirectory(objects)
add_subdirectory(messaging)
add_subdirectory(p2p)
add_subdirectory(collective)
add_subdirectory(connect)
add_subdirectory(agreement)
add_subdirectory(comm)
add_subdirectory(topology)
add_subdirectory(rma)
add_subdirectory(io)
add_subdirectory(dynamic)
add_subdirectory(ulfm)
add_subdirectory(check)
