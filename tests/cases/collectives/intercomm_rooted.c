/* On an intercommunicator the root gets only the other group's sum and broadcasts only to that
 * group. Buffers that the standard calls insignificant may be null.
 * ranks: 2 3 5 8 */
#include "../expect.h"

int main(void) {
  MPI_Comm half, bridge;
  int rank, size, local_rank, remote_size;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int side = rank % 2;
  MPI_Comm_split(MPI_COMM_WORLD, side, rank, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !side, 1, &bridge);
  MPI_Comm_rank(bridge, &local_rank);
  MPI_Comm_remote_size(bridge, &remote_size);
  EXPECT_EQ(remote_size, (size + side) / 2);
  int mine = 1 << rank, theirs = (side ? 0x55 : 0xaa) & ((1 << size) - 1);

  for (int chosen = 0; chosen < size; chosen++)
    for (int blocking = 0; blocking < 2; blocking++) {
      MPI_Request request = MPI_REQUEST_NULL;
      int opposite = side != chosen % 2, sum = -1;
      int root = opposite ? chosen / 2 : rank == chosen ? MPI_ROOT : MPI_PROC_NULL;
      int *in = opposite ? &mine : NULL, *out = rank == chosen ? &sum : NULL;
      if (blocking)
        MPI_Reduce(in, out, 1, MPI_INT, MPI_SUM, root, bridge);
      else
        MPI_Ireduce(in, out, 1, MPI_INT, MPI_SUM, root, bridge, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      EXPECT_EQ(sum, rank == chosen ? theirs : -1);

      int value = rank;
      if (blocking)
        MPI_Bcast(&value, 1, MPI_INT, root, bridge);
      else
        MPI_Ibcast(&value, 1, MPI_INT, root, bridge, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      EXPECT_EQ(value, opposite ? chosen : rank);
    }
  MPI_Comm_free(&bridge);
  MPI_Comm_free(&half);
  return MPI_Finalize();
}
