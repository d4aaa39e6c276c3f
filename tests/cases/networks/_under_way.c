/* Keeps data under way between two ranks. With "sums" they sum for ever. With a number, both begin to send
 * more than the kernels can hold, and rank 1 then computes for so many seconds. */
#include "../pace.h"

enum { BYTES = 64 << 20 };

static void sum_for_ever(void) {
  for (int value = 0;; usleep(100000)) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    mark("running");
  }
}

int main(int argc, char** argv) {
  static char sent[BYTES];
  static char received[BYTES];
  int rank;
  MPI_Request requests[2];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "sums") == 0) sum_for_ever();

  sent[0] = sent[BYTES - 1] = 1;
  MPI_Irecv(received, BYTES, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(sent, BYTES, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
  if (rank == 1) {
    /* The first byte shows that the other rank has begun to stream. */
    for (int done = 0; *(volatile char*)received == 0;) MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    EXPECT_EQ(received[BYTES - 1], 0);
    mark("running");
    sleep(strtol(argv[1], NULL, 10));
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  EXPECT_EQ(received[BYTES - 1], 1);
  return MPI_Finalize();
}
