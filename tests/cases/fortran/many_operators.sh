#!/bin/bash
# 256 different procedures can be operators, and one more is refused with the limit.
# shellcheck source=/dev/null
. "$CASES/_helpers.sh"

{
    for number in {1..257}; do
        printf 'subroutine op%d(in, inout, count, type)\n inout = %d\nend subroutine\n' "$number" "$number"
    done
    printf 'program many\n use mpi\n integer :: op, code\n'
    printf ' external op%d\n' {1..257}
    printf ' call MPI_Init(code)\n'
    for number in {1..257}; do
        printf ' call MPI_Op_create(op%d, .true., op, code)\n print "(a)", "made %d"\n flush(6)\n' "$number" "$number"
    done
    printf ' call MPI_Finalize(code)\nend program\n'
} >many.f90
mpifort many.f90 -o many
refused mpiexec -n 1 ./many
says '^made 256$'
never_says '^made 257$'
says 'only 256 different Fortran procedures as operators'
