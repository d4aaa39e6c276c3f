/* 70,000 communicators can be alive at once (this project's policy: no small fixed limit), and
 * messages on those made 65,536 apart do not mix.
 * ranks: 1 2 */
#include "../expect.h"

enum { MANY = 70000, APART = 65536 };
static MPI_Comm comms[MANY];

int main(void) {
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int made = 0, peer = size - 1 - rank;
  while (made < MANY && MPI_Comm_dup(MPI_COMM_WORLD, &comms[made]) == MPI_SUCCESS) made++;
  EXPECT_EQ(made, MANY);

  for (int low = 0; low + APART < MANY; low += 97) {
    MPI_Request sends[2];
    int high = low + APART, got;
    MPI_Isend(&low, 1, MPI_INT, peer, 0, comms[low], &sends[0]);
    MPI_Isend(&high, 1, MPI_INT, peer, 0, comms[high], &sends[1]);
    MPI_Recv(&got, 1, MPI_INT, peer, 0, comms[high], MPI_STATUS_IGNORE);
    EXPECT_EQ(got, high);
    MPI_Recv(&got, 1, MPI_INT, peer, 0, comms[low], MPI_STATUS_IGNORE);
    EXPECT_EQ(got, low);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
  }
  for (int i = 0; i < MANY; i++) EXPECT_EQ(MPI_Comm_free(&comms[i]), MPI_SUCCESS);
  return MPI_Finalize();
}
