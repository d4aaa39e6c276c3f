/* Passes checked messages round a ring. With an argument, rank 0 first makes the file "running", and the ring
 * turns until the file "stop" exists. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0 && argc > 1) fclose(fopen("running", "w"));

  const int left = (rank + size - 1) % size;
  for (int turn = 0, stop = 0; !stop; ++turn) {
    const int sent = turn + rank;
    int received = -1;
    MPI_Sendrecv(&sent, 1, MPI_INT, (rank + 1) % size, 0, &received, 1, MPI_INT, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    if (received != turn + left) MPI_Abort(MPI_COMM_WORLD, 1);
    stop = argc == 1 || access("stop", F_OK) == 0;
    MPI_Bcast(&stop, 1, MPI_INT, 0, MPI_COMM_WORLD);
  }
  if (rank == 0) puts("right");
  return MPI_Finalize();
}
