/* With MPI_IN_PLACE a rank's input is read from its receive buffer. The sum is the same at every
 * size, blocking or not, and nothing past the count is written.
 * ranks: 1 2 3 5 8 */
#include "../expect.h"

enum { MOST = 262147 };
static int data[MOST + 1];

int main(void) {
  static const int counts[] = {0, 1, 2, 7, 513, 4099, 32768, MOST};
  MPI_Comm world = MPI_COMM_WORLD;
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  for (int c = 0; c < 8; c++)
    for (int form = 0; form < 4; form++) {
      MPI_Request request = MPI_REQUEST_NULL;
      int count = counts[c], root = c % size, receives = form >= 2 || rank == root;
      void *in = receives ? MPI_IN_PLACE : data, *out = receives ? data : NULL;
      for (int i = 0; i < count; i++) data[i] = i + (1 << rank);
      data[count] = -1 - rank;
      if (form == 0) MPI_Reduce(in, out, count, MPI_INT, MPI_SUM, root, world);
      if (form == 1) MPI_Ireduce(in, out, count, MPI_INT, MPI_SUM, root, world, &request);
      if (form == 2) MPI_Allreduce(in, out, count, MPI_INT, MPI_SUM, world);
      if (form == 3) MPI_Iallreduce(in, out, count, MPI_INT, MPI_SUM, world, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      for (int i = 0; i < count; i++)
        EXPECT_EQ(data[i], receives ? size * i + (1 << size) - 1 : i + (1 << rank));
      EXPECT_EQ(data[count], -1 - rank);
    }
  return MPI_Finalize();
}
