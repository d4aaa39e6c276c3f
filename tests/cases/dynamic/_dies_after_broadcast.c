/* Rank 0 broadcasts and dies. Rank 1 comes to the broadcast only when the death has been announced. */
#include <mpi.h>

#include <mpi-ext.h>
#include <signal.h>
#include <unistd.h>

#include "../pace.h"

int main(void) {
  int rank = 0, value = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int process = getpid();
  MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
  if (rank == 1) {
    mark("ready");
    while (kill(process, 0) == 0) usleep(1000);
    usleep(100000);
  } else {
    await("ready");
    value = 42;
  }
  EXPECT_EQ(MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD), MPI_SUCCESS);
  if (rank == 0) raise(SIGKILL);
  EXPECT_EQ(MPI_Barrier(MPI_COMM_WORLD), MPIX_ERR_PROC_FAILED);
  printf("got %d\n", value);
  return MPI_Finalize();
}
