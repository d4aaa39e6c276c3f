#!/bin/bash
# An optimizing compiler does not take a buffer for unchanged by the call that completes its request, and
# MPI_BOTTOM reaches variables whose addresses were taken. The module needs no lenient flags.
set -euo pipefail

cat >optimized.f90 <<'END'
program optimized
  use mpi_f08
  implicit none
  type(MPI_Request) :: request
  type(MPI_Datatype) :: absolute
  integer(MPI_ADDRESS_KIND) :: address(1)
  integer, asynchronous :: got, far

  call MPI_Init()
  got = 0
  call MPI_Irecv(got, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
  if (got /= 0) error stop "expected nothing yet"
  call MPI_Send(7, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  if (got /= 7) error stop "expected the message"

  call MPI_Get_address(far, address(1))
  call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute)
  call MPI_Type_commit(absolute)
  far = 0
  call MPI_Sendrecv(8, 1, MPI_INTEGER, 0, 0, MPI_BOTTOM, 1, absolute, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
  if (far /= 8) error stop "expected the message at its address"
  call MPI_Type_free(absolute)
  call MPI_Finalize()
end program
END
mpifort -O3 -std=f2018 -Wall -Wextra -Werror optimized.f90 -o optimized
mpiexec -n 1 ./optimized
