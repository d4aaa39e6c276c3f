#!/bin/bash
# Whole lines reach a log file at once with no fflush, so they are there while the job runs and after any failure.
# The ranks' output is still no terminal.
# seconds: 90
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"
build "$HERE/_talker.c" talker

has_lines() { [[ $(grep -cE '(early|late) line' log) == 4 ]]; }
survives() { refused "$@"; has_lines || fail "lines are lost by: $*"; }

for ending in crash abort deadlock; do survives mpiexec -n 2 ./talker $ending; done
works mpiexec -n 2 sh -c '! test -t 1'

mpiexec -n 2 ./talker wait >log 2>&1 &
for _ in {1..200}; do has_lines || sleep 0.05; done
has_lines || fail "lines are held back while the job runs"
touch go
wait $!

cat >talker.cpp <<'END'
#include <mpi.h>
#include <csignal>
#include <iostream>
int main() {
    std::cout << "early line" << '\n';
    MPI_Init(0, 0);
    std::cout << "late line\n";
    MPI_Barrier(MPI_COMM_WORLD);
    std::raise(SIGKILL);
}
END
mpicxx talker.cpp -o in_cxx
survives mpiexec -n 2 ./in_cxx

cat >talker.f90 <<'END'
use mpi
print *, 'early line'
call MPI_Init(ierror)
print *, 'late line'
call MPI_Barrier(MPI_COMM_WORLD, ierror)
call kill(getpid(), 9)
end
END
mpifort talker.f90 -o in_fortran
survives mpiexec -n 2 ./in_fortran
: >log
mpiexec -n 2 sh -c 'exec ./in_fortran >>log' 2>/dev/null || true
has_lines || fail "lines are lost from a file that the rank writes itself"

# Python opens the library after both its own stream and C's have been written to.
unset PYTHONUNBUFFERED
survives mpiexec -n 2 python3 -c '
import ctypes, os, sys
libc = ctypes.CDLL(None)
libc.puts(b"a first use")
libc.fflush(None)
print("early line")
mpi = ctypes.CDLL(sys.argv[1])
mpi.MPI_Init(None, None)
libc.puts(b"late line")
mpi.MPI_Barrier(ctypes.c_void_p(0x101))
os.kill(os.getpid(), 9)' "$PREFIX/lib/libmpi_abi.so.1"
