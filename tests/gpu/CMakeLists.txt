# Buffers in device memory. Here the tests run on a stand-in for the driver; "./dev gpu" runs them on a real one.
set(stand_in_folder ${CMAKE_CURRENT_BINARY_DIR}/driver)
add_library(cuda_stand_in SHARED stand_in/contexts.cpp stand_in/copies.cpp stand_in/memory.cpp)
target_include_directories(cuda_stand_in PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(cuda_stand_in PRIVATE Tessera::Plugin)
tessera_compile_by_folder(cuda_stand_in)
set_target_properties(cuda_stand_in PROPERTIES OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})

add_library(mca_btl_card MODULE card.cpp)
target_link_libraries(mca_btl_card PRIVATE Tessera::Plugin)
set_target_properties(mca_btl_card PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)

add_library(gpu_storage STATIC storage.cpp)
target_include_directories(gpu_storage PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gpu_storage PUBLIC ${CMAKE_DL_LIBS})

add_executable(mpi_gpu device_test.cpp stand_in_test.cpp)
target_link_libraries(mpi_gpu PRIVATE mpi_test_support gpu_storage)
tessera_use_precompiled(precompiled_for_tests mpi_gpu)
tessera_compile_by_folder(mpi_gpu)
add_dependencies(mpi_gpu tessera_product cuda_stand_in mca_btl_card)

add_executable(gpu_benchmark ${PROJECT_SOURCE_DIR}/bench/gpu.cpp)
target_link_libraries(gpu_benchmark PRIVATE Tessera::MPI gpu_storage)
target_compile_options(gpu_benchmark PRIVATE ${TESSERA_OPTIMISATION})

# add_gpu_job(NAME RANKS [OPTIONS of mpiexec...] COMMAND program argument...)
function(add_gpu_job name ranks)
  cmake_parse_arguments(PARSE_ARGV 2 job "" "" "OPTIONS;COMMAND")
  list(POP_FRONT job_COMMAND program)
  add_test(NAME gpu/${name}/${ranks}
    COMMAND ${PROJECT_SOURCE_DIR}/tests/cluster/isolated $<TARGET_FILE:mpiexec> ${job_OPTIONS} -n ${ranks}
            $<TARGET_FILE:${program}> ${job_COMMAND})
  set_tests_properties(gpu/${name}/${ranks} PROPERTIES TIMEOUT 300 ENVIRONMENT LD_LIBRARY_PATH=${stand_in_folder})
endfunction()

set(on_any_driver mpi_gpu --thread-multiple --gtest_filter=Devices.*)
set(over_card --mca mca_base_component_path ${CMAKE_CURRENT_BINARY_DIR}/plugins --mca btl self,card)
add_gpu_job(devices 1 COMMAND ${on_any_driver})
add_gpu_job(devices 3 OPTIONS --mca mpi_workers 3 COMMAND ${on_any_driver})
add_gpu_job(devices_keeping_no_mapping 2 OPTIONS --mca mpi_device_mapped_limit 0 COMMAND ${on_any_driver})
add_gpu_job(devices_over_tcp 2 OPTIONS --mca btl self,tcp COMMAND ${on_any_driver})
add_gpu_job(devices_under_check 2 OPTIONS --check --profile COMMAND ${on_any_driver})
foreach(btl IN ITEMS ucx ofi)
  add_gpu_job(devices_over_${btl} 2 OPTIONS --mca btl self,${btl} --mca btl_${btl}_device_memory always
    COMMAND ${on_any_driver})
endforeach()

add_gpu_job(stand_in 3 OPTIONS --mca mpi_device_mapped_limit 8m --mca mpi_device_pinned_limit 8m
  COMMAND mpi_gpu --gtest_filter=StandIn.*)
add_gpu_job(spoilt_ways 2 COMMAND mpi_gpu --gtest_filter=OptInStandIn.*)
foreach(behaviour IN ITEMS works refuses fails moves_nothing)
  add_gpu_job(card_that_${behaviour} 2 OPTIONS ${over_card} --mca btl_card_device_memory ${behaviour}
    COMMAND mpi_gpu --gtest_filter=OptInStandInCard.*)
endforeach()

set(random mpi_generator --devices --steps 500 --seed)
add_gpu_job(random 2 COMMAND ${random} 21)
add_gpu_job(random_in_small_chunks 4 OPTIONS --mca mpi_device_chunk 5000 --mca btl_sm_eager_limit 4k COMMAND ${random} 22)
add_gpu_job(random_over_tcp 3 OPTIONS --mca btl self,tcp COMMAND ${random} 23)
add_gpu_job(random_over_card 3 OPTIONS ${over_card} COMMAND ${random} 24)
add_gpu_job(random_with_rdma_windows 3 OPTIONS --mca btl self,ucx --mca btl_ucx_one_sided always COMMAND ${random} 25)
add_gpu_job(random_on_workers 3 OPTIONS --mca mpi_workers 4 --mca mpi_async_progress 1
  COMMAND mpi_generator --devices --steps 250 --seed 26 --threads 2)

add_gpu_job(benchmark_gives_no_times_of_the_stand_in 2 COMMAND gpu_benchmark)
set_tests_properties(gpu/benchmark_gives_no_times_of_the_stand_in/2 PROPERTIES
  PASS_REGULAR_EXPRESSION "^all rows ran, on the stand-in, whose times mean nothing\n$")
