/* 30,000 nonblocking collectives are pending at once, behind as many that cannot end before they have. Rank 0
 * comes late, so that the others go to sleep on them.
 * ranks: 2 3
 * seconds: 180 */
#include <unistd.h>

#include "../expect.h"

enum { MANY = 30000 };
static int values[MANY];
static MPI_Request stuck[MANY], sums[MANY];

static void start_barriers(MPI_Comm comm) {
  for (int index = 0; index < MANY; ++index) MPI_Ibarrier(comm, &stuck[index]);
}

int main(void) {
  int rank, size;
  MPI_Comm other;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_dup(MPI_COMM_WORLD, &other);
  if (rank != 0) start_barriers(other);
  if (rank == 0) usleep(300000);
  for (int index = 0; index < MANY; ++index) {
    values[index] = index;
    MPI_Iallreduce(MPI_IN_PLACE, &values[index], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &sums[index]);
  }
  MPI_Waitall(MANY, sums, MPI_STATUSES_IGNORE);
  for (int index = 0; index < MANY; ++index) EXPECT_EQ(values[index], index * size);
  if (rank == 0) start_barriers(other);
  MPI_Waitall(MANY, stuck, MPI_STATUSES_IGNORE);
  MPI_Comm_free(&other);
  MPI_Finalize();
  return 0;
}
