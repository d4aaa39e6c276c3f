target_sources(tessera_engine PRIVATE kernel.cpp operator.cpp reduce.cpp services.cpp)

# The same kernels again for wider registers. Only a CPU that has those ever runs them.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_sources(tessera_engine PRIVATE kernel_avx2.cpp kernel_avx512.cpp)
  set_source_files_properties(kernel_avx2.cpp TARGET_DIRECTORY tessera_engine
    PROPERTIES COMPILE_OPTIONS "-mavx2;-mf16c")
  set_source_files_properties(kernel_avx512.cpp TARGET_DIRECTORY tessera_engine
    PROPERTIES COMPILE_OPTIONS "-mavx512f;-mavx512bw;-mavx512dq;-mavx512vl")
  set_source_files_properties(kernel_avx2.cpp kernel_avx512.cpp TARGET_DIRECTORY tessera_engine
    PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
else()
  # Fused with an addition, a complex product would round differently with its operands swapped.
  set_source_files_properties(kernel.cpp TARGET_DIRECTORY tessera_engine PROPERTIES COMPILE_OPTIONS -ffp-contract=off)
endif()
