#!/bin/bash
# The header and the library have what sources and configure tests expect of other MPIs, beyond the standard ABI.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

test_mpi_h_alone_gives_null_and_the_extensions_in_old_c_and_in_cxx() {
    cat >probe.c <<'END'
#include <mpi.h>
int main(void) {
  int flag = 1;
  MPI_Init(NULL, NULL);
  MPIX_Comm_agree(MPI_COMM_WORLD, &flag);
  return MPI_Finalize() || flag != 1 || MPIX_ERR_REVOKED == 0 || MPIX_SHORT_FLOAT != MPIX_C_FLOAT16;
}
END
    works mpicc -std=c89 -pedantic -Wall -Wextra -Werror probe.c -o probe
    works ./probe
    works mpicxx -Wall -Werror -fsyntax-only -x c++ -include mpi-ext.h probe.c
}

test_each_conversion_that_the_header_has_inline_is_a_symbol_too() {
    echo '#include <mpi.h>' | mpicc -E - | grep -oP '\bP?MPI_\w+_(c|f|f08)2(c|f|f08)\b' | sort -u >inline
    (($(wc -l <inline) == 2 * (2 * 11 + 6)))
    {
        sed 's/.*/char &(void);/' inline
        echo 'int main(void) { return 0'
        sed 's/.*/+ &()/' inline
        echo '; }'
    } >probe.c
    works mpicc probe.c -o probe
}

test_another_language_converts_handles_and_statuses_without_the_header() {
    cat >foreign.f90 <<'END'
use, intrinsic :: iso_c_binding
use mpi
interface
  type(c_ptr) function to_c(comm) bind(C, name="MPI_Comm_f2c")
    import
    integer(c_int), value :: comm
  end function
  integer(c_int) function to_fortran(comm) bind(C, name="MPI_Comm_c2f")
    import
    type(c_ptr), value :: comm
  end function
  integer(c_int) function size_in_c(comm, size) bind(C, name="MPI_Comm_size")
    import
    type(c_ptr), value :: comm
    integer(c_int) :: size
  end function
  integer(c_int) function status_to_c(from, to) bind(C, name="MPI_Status_f2c")
    import
    integer(c_int) :: from(*), to(*)
  end function
  integer(c_int) function is_ignored(status) bind(C)
    import
    integer(c_int) :: status(*)
  end function
end interface
integer :: comm, size, error, status(MPI_STATUS_SIZE), copy(MPI_STATUS_SIZE)
call MPI_Init(error)
call MPI_Comm_dup(MPI_COMM_WORLD, comm, error)
if (size_in_c(to_c(comm), size) /= MPI_SUCCESS .or. to_fortran(to_c(comm)) /= comm) error stop "handle"
status = [1, 2, 3, 4, 5, 6, 7, 8]
error = status_to_c(status, copy)
if (error /= MPI_SUCCESS .or. any(copy /= status)) error stop "status"
if (is_ignored(MPI_STATUS_IGNORE) /= 1 .or. is_ignored(status) /= 0) error stop "sentinel"
print "(a, i0)", "right on ", size
call MPI_Finalize(error)
end
END
    echo 'extern int* MPI_F_STATUS_IGNORE; int is_ignored(int* s) { return s == MPI_F_STATUS_IGNORE; }' >ignored.c
    works mpifort foreign.f90 ignored.c -o foreign
    right_on 2 mpiexec -n 2 ./foreign
}

test_check_lets_integers_hold_reals_of_16_bits() {
    works mpicc -g "$HERE/short_reals.c" -o short_reals
    works mpiexec --check -n 3 ./short_reals
    never_says .
}
