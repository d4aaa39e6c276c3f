/* A receive finds its message behind 100,000 unreceived ones, which then arrive in order.
 * Having room for that many pending sends is this project's policy.
 * ranks: 1 2
 * seconds: 60 */
#include "../expect.h"

enum { MANY = 100000 };
static int values[MANY + 1];
static MPI_Request sends[MANY + 1];

int main(void) {
  int rank, size, got, flag;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = 0; rank == size - 1 && i <= MANY; i++) {
    values[i] = 3 * i;
    MPI_Isend(&values[i], 1, MPI_INT, 0, i < MANY ? i % 1000 : 1000, MPI_COMM_WORLD, &sends[i]);
  }
  if (rank == 0) {
    MPI_Recv(&got, 1, MPI_INT, size - 1, 1000, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_EQ(got, 3 * MANY);
    for (int i = 0; i < MANY; i++) {
      MPI_Status status;
      MPI_Recv(&got, 1, MPI_INT, i % 2 ? MPI_ANY_SOURCE : size - 1, i % 3 ? MPI_ANY_TAG : i % 1000,
               MPI_COMM_WORLD, &status);
      EXPECT_EQ(got, 3 * i);
      EXPECT_EQ(status.MPI_TAG, i % 1000);
    }
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &flag, MPI_STATUS_IGNORE);
    EXPECT(!flag);
  }
  if (rank == size - 1) MPI_Waitall(MANY + 1, sends, MPI_STATUSES_IGNORE);
  return MPI_Finalize();
}
