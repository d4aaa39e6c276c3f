/* Rank 1 waits 2 seconds for rank 0 in "recv" or "barrier", and must use under 0.2 s of CPU time. */
#include <time.h>
#include <unistd.h>
#include "../expect.h"

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  clock_t before = clock();
  if (rank == 0) sleep(2);
  if (strcmp(argv[1], "barrier") == 0)
    MPI_Barrier(MPI_COMM_WORLD);
  else if (rank == 0)
    MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
  else
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  double used = (double)(clock() - before) / CLOCKS_PER_SEC;
  if (used >= 0.2) {
    fprintf(stderr, "rank %d used %.2f s of CPU time in 2 s\n", rank, used);
    return 1;
  }
  if (rank == 1) printf("woke up\n");
  return MPI_Finalize();
}
