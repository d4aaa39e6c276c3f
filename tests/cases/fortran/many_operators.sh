#!/bin/bash
# 1,024 different procedures can be operators, and one more is refused with the limit.
# shellcheck source=/dev/null
. "$CASES/_helpers.sh"

{
    for number in {1..1025}; do
        printf 'subroutine op%d(in, inout, count, type)\n inout = %d\nend subroutine\n' "$number" "$number"
    done
    printf 'program many\n use mpi\n integer :: op, code\n'
    printf ' external op%d\n' {1..1025}
    printf ' call MPI_Init(code)\n'
    for number in {1..1025}; do
        printf ' call MPI_Op_create(op%d, .true., op, code)\n print "(a)", "made %d"\n flush(6)\n' "$number" "$number"
    done
    printf ' call MPI_Finalize(code)\nend program\n'
} >many.f90
mpifort many.f90 -o many
refused mpiexec -n 1 ./many
says '^made 1024$'
never_says '^made 1025$'
says 'only 1024 different procedures'
