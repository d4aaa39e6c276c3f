# Random but legal MPI programs, checked against a model. "./dev soak" runs them for long.
add_executable(mpi_generator activity.cpp buffer.cpp communicator.cpp datatype.cpp main.cpp messages.cpp movement.cpp
  partitioned.cpp reduction.cpp report.cpp script.cpp window.cpp)
target_link_libraries(mpi_generator PRIVATE Tessera::MPI)
add_dependencies(mpi_generator tessera_product)

# Unoptimised, the model would take nearly all the time.
target_compile_options(mpi_generator PRIVATE ${TESSERA_OPTIMISATION})
tessera_use_precompiled(precompiled_for_product mpi_generator)

# add_script(NAME SEED RANKS OPTION...), with options of mpiexec.
function(add_script name seed ranks)
  add_test(NAME generator/${name}/${ranks}
    COMMAND ${PROJECT_SOURCE_DIR}/tests/cluster/isolated $<TARGET_FILE:mpiexec> ${ARGN} -n ${ranks}
            $<TARGET_FILE:mpi_generator> --seed ${seed} --steps 1000)
  set_tests_properties(generator/${name}/${ranks} PROPERTIES TIMEOUT 300)
endfunction()

set(seed 0)
foreach(btl IN ITEMS sm tcp ucx ofi)
  foreach(ranks IN ITEMS 2 5)
    math(EXPR seed "${seed} + 1")
    add_script(${btl} ${seed} ${ranks} --mca btl self,${btl})
  endforeach()
endforeach()
add_script(sm_with_async_progress 9 3 --mca mpi_async_progress 1)
