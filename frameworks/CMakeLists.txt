add_subdirectory(pmi)
add_subdirectory(btl)
add_subdirectory(bcol)
add_subdirectory(coll)
