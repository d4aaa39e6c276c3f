/* Ranks may describe a broadcast with different types of one signature: here even ranks use plain
 * ints and odd ranks one vector with gaps. The data is exact at every size, and the gaps untouched.
 * ranks: 2 3 5 8
 * seconds: 20 */
#include "../expect.h"

int main(void) {
  static const int sides[] = {3, 17, 101, 363, 1031};
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int s = 0; s < 5; s++) {
    int side = sides[s], gaps = rank % 2, stride = side + 2 * gaps;
    int* matrix = malloc(sizeof *matrix * side * stride);
    MPI_Datatype vector;
    MPI_Type_vector(side, side, stride, MPI_INT, &vector);
    MPI_Type_commit(&vector);
    for (int form = 0; form < 4; form++) {
      MPI_Request request = MPI_REQUEST_NULL;
      MPI_Datatype type = gaps ? vector : MPI_INT;
      int root = size - 1 - form % 2, count = gaps ? 1 : side * side;
      for (int row = 0; row < side; row++)
        for (int column = 0; column < stride; column++)
          matrix[row * stride + column] =
              rank == root && column < side ? row * side + column + form : -1 - rank;
      if (form < 2)
        MPI_Bcast(matrix, count, type, root, MPI_COMM_WORLD);
      else
        MPI_Ibcast(matrix, count, type, root, MPI_COMM_WORLD, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      for (int row = 0; row < side; row++)
        for (int column = 0; column < stride; column++)
          EXPECT_EQ(matrix[row * stride + column], column < side ? row * side + column + form : -1 - rank);
    }
    MPI_Type_free(&vector);
    free(matrix);
  }
  return MPI_Finalize();
}
