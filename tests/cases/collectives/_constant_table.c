/* In place, the root of a scatter only reads its buffer. */
#include "../expect.h"

int main(int argc, char** argv) {
  static const int table[] = {10, 11, 12, 13};
  static const int counts[] = {1, 1, 1, 1};
  static const int places[] = {0, 1, 2, 3};
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int round = 0; round < 40; round++) {
    int own[2] = {10, 10};
    MPI_Scatter(table, 1, MPI_INT, rank == 0 ? MPI_IN_PLACE : &own[0], 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Scatterv(table, counts, places, MPI_INT, rank == 0 ? MPI_IN_PLACE : &own[1], 1, MPI_INT, 0,
                 MPI_COMM_WORLD);
    EXPECT(own[0] == table[rank] && own[1] == table[rank]);
  }
  return MPI_Finalize();
}
