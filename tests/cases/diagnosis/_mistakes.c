/* A program that deadlocks, and one that is only slow; argv[1] chooses. */
#include <unistd.h>
#include "../expect.h"

int main(int argc, char** argv) {
  int rank, values[8] = {0};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "both_receive") == 0 && rank < 2)
    MPI_Recv(values, 1, MPI_INT, 1 - rank, 4711, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (strcmp(argv[1], "slow") == 0 && rank == 2) sleep(12);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
