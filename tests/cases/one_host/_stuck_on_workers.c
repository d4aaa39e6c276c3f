/* One thread under MPI_THREAD_MULTIPLE. Rank 0 sends on one duplicate, and rank 1 receives on another. */
#include <mpi.h>

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  MPI_Comm comms[2];
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int index = 0; index < 2; index++) MPI_Comm_dup(MPI_COMM_WORLD, &comms[index]);
  if (rank == 0) MPI_Ssend(&rank, 1, MPI_INT, 1, 4711, comms[0]);
  if (rank == 1) MPI_Recv(&rank, 1, MPI_INT, 0, 4711, comms[1], MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
