/* On a Cartesian grid, what is sent up a dimension arrives as the block from below, even when a
 * periodic dimension has only one or two ranks. Blocks facing an open edge are left alone.
 * ranks: 1 2 3 5 */
#include "../expect.h"

int main(void) {
  MPI_Comm grid;
  int rank, size, below, above;
  MPI_Init(NULL, NULL);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Cart_create(MPI_COMM_WORLD, 3, (int[]){1, size, 1}, (int[]){1, 1, 0}, 0, &grid);
  MPI_Comm_rank(grid, &rank);
  MPI_Cart_shift(grid, 1, 1, &below, &above);
  EXPECT(below == (rank + size - 1) % size && above == (rank + 1) % size);
  const int wanted[6] = {10 * rank + 1, 10 * rank, 10 * below + 3, 10 * above + 2, -1, -1};
  const int ones[6] = {1, 1, 1, 1, 1, 1}, places[6] = {0, 1, 2, 3, 4, 5};

  for (int form = 0; form < 5; form++) {
    MPI_Request request = MPI_REQUEST_NULL;
    int out[6], in[6];
    for (int i = 0; i < 6; i++) out[i] = 10 * rank + i, in[i] = -1;
    if (form == 0) MPI_Neighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid);
    if (form == 1) MPI_Neighbor_alltoallv(out, ones, places, MPI_INT, in, ones, places, MPI_INT, grid);
    if (form == 2) MPI_Ineighbor_alltoall(out, 1, MPI_INT, in, 1, MPI_INT, grid, &request);
    if (form == 3)
      MPI_Ineighbor_alltoallv(out, ones, places, MPI_INT, in, ones, places, MPI_INT, grid, &request);
    if (form == 4) {
      MPI_Neighbor_alltoall_init(out, 1, MPI_INT, in, 1, MPI_INT, grid, MPI_INFO_NULL, &request);
      MPI_Start(&request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form == 4) MPI_Request_free(&request);
    for (int i = 0; i < 6; i++) EXPECT_EQ(in[i], wanted[i]);
  }
  MPI_Comm_free(&grid);
  return MPI_Finalize();
}
