/* Prints "Tessera on SIZE" if it runs on Tessera's library. It serves as a program and as a library. */
#include "../expect.h"

int main(void) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length, rank, one = 1, size;
  MPI_Init(NULL, NULL);
  MPI_Get_library_version(version, &length);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(&one, &size, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("%s on %d\n", strstr(version, "Tessera") ? "Tessera" : "another MPI", size);
  return MPI_Finalize();
}
