/* Rank 2 dies while rank 0 has an epoch open, with a get from rank 1 that nothing has completed. */
#include <mpi-ext.h>
#include <signal.h>

#include "../expect.h"

int main(void) {
  int rank, got = -1;
  MPI_Win window;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Win_create(&rank, sizeof rank, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  if (rank == 2) {
    for (int other = 0; other < 2; ++other)
      MPI_Recv(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    raise(SIGKILL);
  }
  if (rank == 0) {
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    MPI_Get(&got, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
  }
  MPI_Send(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD);
  EXPECT_EQ(MPI_Recv(NULL, 0, MPI_INT, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
  MPI_Win_free(&window);
  if (rank == 0) printf("got %d\n", got);
  MPI_Finalize();
  return 0;
}
