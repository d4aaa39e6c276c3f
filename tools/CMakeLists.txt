# These programs spend their time in the kernel, and -O2 would take a third longer to compile them. Clang cannot
# use the precompiled headers at another level.
add_compile_options($<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-O1>)

add_subdirectory(binaries)
add_subdirectory(manifest)
add_subdirectory(wrappers)
add_subdirectory(info)
add_subdirectory(stack)
add_subdirectory(mpiexec)
add_subdirectory(probes)
add_subdirectory(doctor)
add_subdirectory(tune)
