/* One item of an empty type and no items of MPI_INT have the same signature, so they match.
 * Such an exchange completes and leaves nothing behind to spoil the next one.
 * ranks: 1 2 3 5
 * seconds: 10 */
#include "../expect.h"

int main(void) {
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Datatype empty, types[2][8];
  int rank, size, counts[2][8], zeros[8] = {0}, ones[8], places[8], out[8], in[8];
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  MPI_Type_contiguous(0, MPI_INT, &empty);
  MPI_Type_commit(&empty);
  for (int p = 0; p < size; p++) {
    types[0][p] = MPI_INT, counts[0][p] = 0;
    types[1][p] = empty, counts[1][p] = 1;
    ones[p] = 1, places[p] = p;
  }
  for (int form = 0; form < 4; form++)
    for (int s = 0; s < 2; s++) {
      int r = !s, mine = rank == 0 ? s : r;
      for (int p = 0; p < size; p++) out[p] = 100 * rank + p, in[p] = -1;
      if (form == 0) MPI_Alltoallw(out, counts[s], zeros, types[s], in, counts[r], zeros, types[r], world);
      if (form == 1)
        MPI_Alltoallv(out, counts[s], zeros, types[s][0], in, counts[r], zeros, types[r][0], world);
      if (form == 2) MPI_Bcast(in, counts[mine][0], types[mine][0], 0, world);
      if (form == 3) MPI_Gatherv(out, counts[s][0], types[s][0], in, counts[r], zeros, types[r][0], 0, world);
      for (int p = 0; p < size; p++) EXPECT_EQ(in[p], -1);

      MPI_Alltoallv(out, ones, places, MPI_INT, in, ones, places, MPI_INT, world);
      for (int p = 0; p < size; p++) EXPECT_EQ(in[p], 100 * p + rank);
      MPI_Gatherv(out, 1, MPI_INT, in, ones, places, MPI_INT, 0, world);
      for (int p = 0; rank == 0 && p < size; p++) EXPECT_EQ(in[p], 100 * p);
      in[0] = rank ? -1 : 77;
      MPI_Bcast(in, 1, MPI_INT, 0, world);
      EXPECT_EQ(in[0], 77);
    }
  MPI_Type_free(&empty);
  return MPI_Finalize();
}
