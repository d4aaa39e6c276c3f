#!/bin/bash
# No declaration depends on the default kinds. A program that is compiled with others is right, or is refused.
# seconds: 90
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

# In both source forms. WHOLE is the type of its integers.
cat >kinds.F <<'END'
      program kinds
      INTERFACE
      WHOLE error, total
      integer(4) one
      logical(4) begun
      real(8) first, later
      one = 1
      total = 1
      call MPI_Init(error)
      call MPI_Initialized(begun, error)
      call MPI_Allreduce(MPI_IN_PLACE, total, one, MPI_INTEGER,         &
     &                   MPI_SUM, MPI_COMM_WORLD, error)
      first = MPI_Wtime()
      later = first
      do while (later == first)
        later = PMPI_Wtime()
      end do
      if (.not. (later > first .and. later < first + 20)) error stop 1
      if (.not. (MPI_Wtick() > 0 .and. MPI_Wtick() < 0.01)) error stop 2
      if (kind(MPI_Wtime()) /= 8) error stop 3
      if (kind(MPI_ANY_TAG) /= 4) error stop 4
      if (kind(MPI_SUBARRAYS_SUPPORTED) /= 4) error stop 5
      if (sizeof(MPI_STATUS_IGNORE) /= 32) error stop 6
      if (total /= 2 .or. .not. begun) error stop 7
      call MPI_Finalize(error)
      end
END

for interface in "include 'mpif.h'" 'use mpi' 'use mpi_f08'; do
    for flags in -fdefault-real-8 '-fdefault-real-8 -fdefault-double-8 -fdefault-integer-8'; do
        # shellcheck disable=SC2086  # Several flags.
        works mpifort -DINTERFACE="$interface" -DWHOLE='integer(4)' $flags kinds.F -o kinds
        works mpiexec -n 2 ./kinds
    done
    refused mpifort -DINTERFACE="$interface" -DWHOLE=integer -fdefault-integer-8 -ffree-form -c kinds.F
    says 'INTEGER\(8\) to INTEGER\(4\)|no specific subroutine'
done

for flag in -finteger-4-integer-8 -freal-8-real-16 -freal-8-real-4; do
    refused mpifort -DINTERFACE="include 'mpif.h'" -DWHOLE=integer $flag -c kinds.F
    sed -n "$(grep -m 1 -oP 'mpif.h:\K[0-9]+' log)p" "$PREFIX/include/mpif.h" | grep -q MPI_FORBIDS_ || fail "with $flag"
done
