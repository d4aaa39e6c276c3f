/* A rank waiting in a barrier still serves the transfers it has started: its peer must finish a
 * long synchronous exchange with it before joining. Wildcard receives never see collective traffic.
 * ranks: 2 3 5 8
 * seconds: 15 */
#include "../expect.h"

enum { LONG = 1 << 20 };
static int out[LONG], in[LONG];

int main(void) {
  MPI_Comm world = MPI_COMM_WORLD;
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  for (int round = 0; round < 2; round++) {
    MPI_Request requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status statuses[2];
    int early = round ? size - 1 : 0, late = size - 1 - early;
    for (int i = 0; i < LONG; i++) out[i] = 8 * i + rank;
    if (rank == early) {
      MPI_Irecv(in, LONG, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, world, &requests[0]);
      MPI_Issend(out, LONG, MPI_INT, late, 1, world, &requests[1]);
    } else if (rank == late) {
      double start = MPI_Wtime();
      while (MPI_Wtime() < start + 0.1) {
      }
      MPI_Ssend(out, LONG, MPI_INT, early, 2, world);
      MPI_Recv(in, LONG, MPI_INT, early, 1, world, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(world);
    MPI_Waitall(2, requests, statuses);
    if (rank == early) EXPECT(statuses[0].MPI_SOURCE == late && statuses[0].MPI_TAG == 2);
    if (rank == early || rank == late)
      for (int i = 0; i < LONG; i++) EXPECT_EQ(in[i], 8 * i + size - 1 - rank);
  }
  return MPI_Finalize();
}
