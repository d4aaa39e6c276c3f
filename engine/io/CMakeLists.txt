add_subdirectory(system)
add_subdirectory(file)
add_subdirectory(access)
