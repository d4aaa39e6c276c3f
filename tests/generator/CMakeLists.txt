# Random but legal MPI programs, checked against a model. "./dev soak" runs them for long.
add_executable(mpi_generator activity.cpp buffer.cpp communicator.cpp datatype.cpp main.cpp messages.cpp movement.cpp
  partitioned.cpp reduction.cpp report.cpp script.cpp window.cpp)
target_link_libraries(mpi_generator PRIVATE Tessera::MPI gpu_storage)
add_dependencies(mpi_generator tessera_product)

# Unoptimised, the model would take nearly all the time.
target_compile_options(mpi_generator PRIVATE ${TESSERA_OPTIMISATION})
tessera_use_precompiled(precompiled_for_product mpi_generator)

# add_script(NAME SEED RANKS OPTION...), with options of mpiexec. Those of the program are in generator_flags.
function(add_script name seed ranks)
  add_test(NAME generator/${name}/${ranks}
    COMMAND ${PROJECT_SOURCE_DIR}/tests/cluster/isolated $<TARGET_FILE:mpiexec> ${ARGN} -n ${ranks}
            $<TARGET_FILE:mpi_generator> --seed ${seed} ${generator_flags})
  set_tests_properties(generator/${name}/${ranks} PROPERTIES TIMEOUT 300)
endfunction()

set(generator_flags --steps 1000)
if(TESSERA_SANITIZE)
  set(generator_flags --steps 300)  # A step takes several times as long.
endif()

set(seed 0)
foreach(btl IN ITEMS sm tcp ucx ofi)
  foreach(ranks IN ITEMS 2 5)
    math(EXPR seed "${seed} + 1")
    add_script(${btl} ${seed} ${ranks} --mca btl self,${btl})
  endforeach()
endforeach()
add_script(sm_with_async_progress 9 3 --mca mpi_async_progress 1)
add_script(sm_with_one_copy 10 2 --mca mpi_single_copy always --mca btl_sm_eager_limit 4k)
add_script(sm_with_one_ring 11 4 --mca btl_sm_ring_limit 1 --mca bcol_sm_warm_up 0)
add_script(sm_with_scattered_slots 17 3 --mca btl_sm_ring_order scattered)
add_script(sm_with_sequential_slots 18 3 --mca btl_sm_ring_order sequential)
add_script(sm_without_credit 15 4 --mca mpi_unexpected_limit 0)
add_script(tcp_with_little_credit 16 5 --mca btl self,tcp --mca mpi_unexpected_limit 64k)
add_script(ucx_with_rdma_windows 13 4 --mca btl self,ucx --mca btl_ucx_one_sided always)
add_script(ofi_with_rdma_windows 14 3 --mca btl self,ofi --mca btl_ofi_one_sided always)
set(generator_flags --threads 3 --steps 300)
add_script(threads_on_workers 12 3 --mca mpi_workers 4)
add_script(threads_on_one_worker 19 2 --mca mpi_workers 1)
add_script(threads_over_tcp 20 2 --mca btl self,tcp)
