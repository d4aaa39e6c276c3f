/* Rank 3 sends its first message to rank 1, once the file "go" exists. The arguments name a rank that
 * computes meanwhile, and for how many seconds before its first test. It then gets only a few more tests. */
#include "../pace.h"

enum { SENDER = 3, RECEIVER = 1 };

int main(int argc, char** argv) {
  int rank;
  int value = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == SENDER) {
    mark("ready");
    await("go");
    value = 7;
    MPI_Isend(&value, 1, MPI_INT, RECEIVER, 0, MPI_COMM_WORLD, &request);
    mark("begun");
  } else if (rank == RECEIVER) {
    MPI_Irecv(&value, 1, MPI_INT, SENDER, 0, MPI_COMM_WORLD, &request);
  }
  if (argc > 2 && rank == strtol(argv[1], NULL, 10)) {
    /* One test for each message of the handshake that the rank must read, and the receiver's for the data. */
    const int tests = rank == SENDER ? 2 : 3;
    int done = 0;
    await("begun");
    sleep(strtol(argv[2], NULL, 10));
    for (int test = 0; test < tests; ++test) {
      MPI_Test(&request, &done, MPI_STATUS_IGNORE);
      sleep(1);
    }
    EXPECT(done);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (rank == RECEIVER) EXPECT_EQ(value, 7);
  return MPI_Finalize();
}
