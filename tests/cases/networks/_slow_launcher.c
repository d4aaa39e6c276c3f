/* Rank 3 starts its first send to rank 1 while its host's daemon, which must fetch the address, is stopped.
 */
#include <signal.h>
#include <unistd.h>

#include "../expect.h"

int main(void) {
  int rank, value = 0, done = 0;
  MPI_Request request;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 3) {
    value = 7;
    EXPECT_EQ(kill(getppid(), SIGSTOP), 0);
    MPI_Isend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    for (int test = 0; test < 20; test++, usleep(10000)) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    EXPECT_EQ(kill(getppid(), SIGCONT), 0);
    EXPECT(!done);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  } else if (rank == 1) {
    MPI_Recv(&value, 1, MPI_INT, 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_EQ(value, 7);
  }
  return MPI_Finalize();
}
