#!/bin/bash
# One call moves more than the 2 GiB that one system call does.
# shellcheck source=/dev/null
. "$CASES/_helpers.sh"
cat >large.c <<'END'
#include <mpi.h>
#include <stdlib.h>

/* Untouched memory and the null device cost nothing, so this needs no memory or disk of that size. */
int main(void) {
  const MPI_Count bytes = (5LL << 30) + 3;
  MPI_Count counted = 0;
  MPI_File file;
  MPI_Status status;
  MPI_Init(NULL, NULL);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  MPI_File_open(MPI_COMM_WORLD, "/dev/null", MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  void* zeros = calloc(bytes, 1);
  MPI_File_write_all_c(file, zeros, bytes, MPI_BYTE, &status);
  free(zeros);
  MPI_Get_count_c(&status, MPI_BYTE, &counted);
  MPI_File_close(&file);
  MPI_Finalize();
  return counted != bytes;
}
END
build large.c large
cc -shared -fPIC "$HERE/_io_faults.c" -o faults.so
works mpiexec -n 1 env LD_PRELOAD="$PWD/faults.so" ./large
says ' 3 writes'
