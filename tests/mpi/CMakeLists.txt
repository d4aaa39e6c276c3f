# GoogleTest programs that run as jobs under the built mpiexec. Every test holds for any number of ranks.
add_library(mpi_test_support STATIC support/main.cpp support/support.cpp)
target_include_directories(mpi_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(mpi_test_support PUBLIC Tessera::MPI run_tests)

file(GLOB api_sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(mpi_api ${api_sources})

# These run under MPI_THREAD_MULTIPLE, which would keep the others off their usual paths.
file(GLOB thread_sources CONFIGURE_DEPENDS threads/*_test.cpp)
add_executable(mpi_threads ${thread_sources})

foreach(program IN ITEMS mpi_api mpi_threads)
  target_link_libraries(${program} PRIVATE mpi_test_support)
  add_dependencies(${program} tessera_product)
endforeach()
tessera_use_precompiled(precompiled_for_tests mpi_test_support mpi_api mpi_threads)
tessera_compile_by_folder(mpi_api mpi_threads)

# add_job(NAME RANKS count... [ISOLATED] [OPTIONS of mpiexec...] [ENVIRONMENT NAME=VALUE...]
#         COMMAND program argument...)
function(add_job name)
  cmake_parse_arguments(PARSE_ARGV 1 job "ISOLATED" "" "RANKS;OPTIONS;ENVIRONMENT;COMMAND")
  list(POP_FRONT job_COMMAND program)
  if(job_ISOLATED)
    set(isolation ${PROJECT_SOURCE_DIR}/tests/cluster/isolated)
  endif()
  foreach(ranks IN LISTS job_RANKS)
    add_test(NAME mpi/${name}/${ranks}
      COMMAND ${isolation} $<TARGET_FILE:mpiexec> ${job_OPTIONS} -n ${ranks} $<TARGET_FILE:${program}> ${job_COMMAND})
    set_tests_properties(mpi/${name}/${ranks} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120 ENVIRONMENT "${job_ENVIRONMENT}")
  endforeach()
endfunction()

add_job(api RANKS 1 2 3 5 COMMAND mpi_api)
add_job(threads RANKS 1 2 3 5 COMMAND mpi_threads --thread-multiple)

set(on_workers TESSERA_MCA_mpi_workers=3)
add_job(threads_on_workers RANKS 1 2 3 ENVIRONMENT ${on_workers} COMMAND mpi_threads --thread-multiple)
add_job(api_on_workers RANKS 3 ENVIRONMENT ${on_workers} COMMAND mpi_api --thread-multiple)
add_job(api_with_one_copy RANKS 2 OPTIONS --mca mpi_single_copy always COMMAND mpi_api)
add_job(api_without_smsc RANKS 3 OPTIONS --mca smsc ^cma --mca mpi_uncached_receive 64k COMMAND mpi_api)

# The suites named OptIn* need these parameters, and run only where a filter names them.
add_job(api_with_opt_ins RANKS 1 2 3 5
  OPTIONS --mca mpi_unnamed_pairs 1 --mca mpi_allow_aliased_blocks 1 --memory-alloc-kinds cuda,mpi:win_allocate
  COMMAND mpi_api --gtest_filter=OptIn*-OptInHarness.*)

set(narrow_channels --mca btl_sm_eager_limit 64 --mca btl_sm_ring_limit 0)
add_job(api_on_narrow_channels RANKS 2 5 OPTIONS ${narrow_channels} COMMAND mpi_api)
add_job(api_with_little_credit RANKS 3 OPTIONS --mca mpi_unexpected_limit 512k COMMAND mpi_api)
add_job(threads_on_narrow_channels RANKS 3 OPTIONS ${narrow_channels} COMMAND mpi_threads --thread-multiple)

# With this limit the tests' messages take every protocol.
add_job(api_over_tcp RANKS 2 5 OPTIONS --mca btl self,tcp --mca btl_tcp_eager_limit 128k COMMAND mpi_api)
add_job(api_encrypted RANKS 3 OPTIONS --encrypt --mca btl self,tcp --mca btl_tcp_eager_limit 128k COMMAND mpi_api)
add_job(threads_over_tcp RANKS 3 OPTIONS --mca btl self,tcp COMMAND mpi_threads --thread-multiple)

set(in_background --mca mpi_async_progress 1)
add_job(api_with_async_progress RANKS 3 OPTIONS ${in_background} COMMAND mpi_api)
add_job(threads_with_async_progress RANKS 2 OPTIONS ${in_background} COMMAND mpi_threads --thread-multiple)
add_job(threads_with_async_progress_over_tcp RANKS 2 OPTIONS ${in_background} --mca btl self,tcp
  COMMAND mpi_threads --thread-multiple)

# These libraries pick interfaces by themselves, so their jobs get a network of only loopback.
foreach(btl IN ITEMS ucx ofi)
  set(only_btl --mca btl self,${btl})
  add_job(api_over_${btl} RANKS 2 3 ISOLATED OPTIONS ${only_btl} COMMAND mpi_api)
  add_job(threads_over_${btl} RANKS 3 ISOLATED OPTIONS ${only_btl} COMMAND mpi_threads --thread-multiple)
  list(APPEND only_btl --mca btl_${btl}_one_sided always)
  add_job(windows_by_${btl} RANKS 3 ISOLATED OPTIONS ${only_btl} COMMAND mpi_api --gtest_filter=*Window*)
  add_job(threads_with_windows_by_${btl} RANKS 3 ISOLATED OPTIONS ${only_btl} COMMAND mpi_threads --thread-multiple)
endforeach()
add_job(api_over_ucx_tcp RANKS 3 ISOLATED OPTIONS --mca btl self,ucx ENVIRONMENT UCX_TLS=tcp COMMAND mpi_api)

set(collectives mpi_api --gtest_filter=*Collectives*:*Communicators*)
add_job(collectives_by_basic RANKS 1 2 3 5 OPTIONS --mca coll basic,inter COMMAND ${collectives})
add_job(collectives_without_ml RANKS 2 3 5 OPTIONS --mca coll ^ml COMMAND ${collectives})
add_job(collectives_by_bcol_p2p RANKS 2 3 5 OPTIONS --mca bcol p2p COMMAND ${collectives})
add_job(collectives_reproducibly RANKS 2 3 5 OPTIONS --mca coll_reproducible 1 COMMAND ${collectives})

add_job(collectives_in_shared_memory_at_once RANKS 2 5 OPTIONS --mca bcol_sm_warm_up 0 --mca bcol_sm_largest_listed 64
  COMMAND mpi_api --gtest_filter=*Collectives*:*Neighbo*)

set(numa_nodes "HWLOC_SYNTHETIC=package:3 [numa] l3:1 core:2 pu:1")
add_job(collectives_on_packed_numa_nodes RANKS 5 OPTIONS --map-by core --bind-to core
  ENVIRONMENT ${numa_nodes} COMMAND ${collectives})
add_job(collectives_on_alternating_numa_nodes RANKS 5 OPTIONS --map-by numa --bind-to core
  ENVIRONMENT ${numa_nodes} COMMAND ${collectives})

# The hosts differ in their numbers of ranks, and neighbouring ranks are on different ones.
add_test(NAME mpi/api_across_hosts/5
  COMMAND ${PROJECT_SOURCE_DIR}/tests/cluster/cluster 3
          $<TARGET_FILE:mpiexec> --host node1:2,node2:1,node3:2 --map-by node -n 5 $<TARGET_FILE:mpi_api>)
set_tests_properties(mpi/api_across_hosts/5 PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 120)

add_test(NAME mpi/a_failure_on_one_rank_ends_the_job
  COMMAND mpiexec -n 3 $<TARGET_FILE:mpi_api> --gtest_filter=OptInHarness.*)
set_tests_properties(mpi/a_failure_on_one_rank_ends_the_job PROPERTIES
  TIMEOUT 30 PASS_REGULAR_EXPRESSION "rank 2 of 3 failed in OptInHarness")
