#!/bin/bash
# A driver is noticed whenever the program loads it, and never loaded otherwise. Queries and tools tell the truth.
# seconds: 120
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"
mpicc "$HERE/_late.c" "$HERE/_cuda.c" -o late
late=$PWD/late
echo 'int nothing;' | cc -shared -fPIC -x c - -o first.so
cp first.so second.so

test_a_program_that_uses_no_gpu_never_has_the_driver_loaded() {
    works with_driver mpiexec --explain -n 2 "$late" "$COMMON/first.so" never
    says '^supported 1, loaded 0, sum 2$'
    never_says '^accelerator: cuda'
}

test_the_driver_may_come_after_other_libraries_have_come_and_gone() {
    works with_driver mpiexec --explain -n 2 "$late"
    says '^supported 1, loaded 1, sum 2$'
    says '^accelerator: cuda'
    says 'collectives on copies in host memory'
    works with_driver mpiexec -n 2 "$late" "$COMMON/first.so"
    says '^supported 1, loaded 1, sum 2$'
    works with_driver mpiexec -n 2 "$late" "$COMMON/first.so" "$COMMON/second.so"
    says '^supported 1, loaded 1, sum 2$'
}

test_a_driver_may_be_loaded_by_its_path() {
    works mpiexec -n 2 "$late" "$BUILD/tests/gpu/driver/libcuda.so.1"
    says 'loaded 1, sum 2$'
}

test_the_answers_follow_the_machine_and_the_parameter() {
    works with_driver tessera_info
    says '^GPU memory: cuda$'
    TESSERA_MCA_accelerator=^cuda works with_driver tessera_info
    says '^GPU memory: none'
    for excluding in ^cuda null; do
        works with_driver mpiexec --mca accelerator $excluding -n 2 "$late" never
        says '^supported 0, loaded 0, sum 2$'
    done
    local is_installed=0
    if /sbin/ldconfig -p | grep -q 'libcuda\.so\.1 '; then is_installed=1; fi
    works mpiexec -n 2 "$late" never
    says "^supported $is_installed, loaded 0"
}

test_programs_of_other_mpis_have_it_too() {
    for family in openmpi mpich; do
        "mpicc.$family" "$HERE/_late.c" "$HERE/_cuda.c" -o $family
        works with_driver mpiexec -n 2 ./$family
        says '^supported 1, loaded 1, sum 2$'
    done
}
