/* Stands for the user's program in the manual's commands and in the tests of build systems. Valid C and C++.
 */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char** argv) {
  char library[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  int rank = 0;
  int ranks = 1;
  MPI_Init(&argc, &argv);
  MPI_Get_library_version(library, &length);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks of %s\n", ranks, library);
  return MPI_Finalize();
}
