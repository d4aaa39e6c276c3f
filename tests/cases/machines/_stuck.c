/* Each rank sends to the one before it, and waits for another tag. With an argument, the last one crashes. */
#include <stdlib.h>

#include "../expect.h"

int main(int argc, char** argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Send(&rank, 1, MPI_INT, (rank + size - 1) % size, 1, MPI_COMM_WORLD);
  if (argc > 1 && rank == size - 1) abort();
  MPI_Recv(&rank, 1, MPI_INT, (rank + 1) % size, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
