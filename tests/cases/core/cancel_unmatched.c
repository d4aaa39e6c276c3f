/* A wait after MPI_Cancel always returns. A receive or a synchronous send that nothing can match is
 * therefore cancelled, and leaves no trace: the next message on that tag is the one delivered.
 * ranks: 1 2
 * seconds: 10 */
#include "../expect.h"

static int stale[1 << 18];

static void cancel(MPI_Request* request) {
  MPI_Status status;
  int cancelled;
  MPI_Cancel(request);
  MPI_Wait(request, &status);
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT(cancelled);
  EXPECT(*request == MPI_REQUEST_NULL);
}

int main(void) {
  MPI_Request request;
  MPI_Status status;
  int rank, size, unused = -1, got, cancelled;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int peer = size - 1 - rank;

  MPI_Irecv(&unused, 1, MPI_INT, MPI_ANY_SOURCE, 4, MPI_COMM_WORLD, &request);
  cancel(&request);
  MPI_Barrier(MPI_COMM_WORLD);
  for (int count = 1; count <= 1 << 18; count <<= 9) {
    MPI_Issend(stale, count, MPI_INT, peer, 4, MPI_COMM_WORLD, &request);
    cancel(&request);
  }
  MPI_Barrier(MPI_COMM_WORLD);

  MPI_Sendrecv(&(int){50 + rank}, 1, MPI_INT, peer, 4, &got, 1, MPI_INT, peer, 4, MPI_COMM_WORLD, &status);
  MPI_Test_cancelled(&status, &cancelled);
  EXPECT(!cancelled);
  EXPECT_EQ(got, 50 + peer);
  EXPECT_EQ(unused, -1);
  return MPI_Finalize();
}
