/* An accumulate picks its origin data and its target cells by their type maps, even when a type is
 * one int at an offset, and the types may be freed before the epoch ends.
 * ranks: 1 2 3 */
#include "../expect.h"

int main(void) {
  MPI_Datatype second, scattered;
  MPI_Win win;
  int rank, size, cells[8] = {-1, -1, 10, -1, 20, -1, 30, -1};
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int to = (rank + 1) % size, from = (rank + size - 1) % size, source[4] = {-99, 40 + rank, 2, 3};
  MPI_Type_create_hindexed(1, (int[]){1}, (MPI_Aint[]){sizeof(int)}, MPI_INT, &second);
  MPI_Type_create_indexed_block(3, 1, (int[]){5, 1, 3}, MPI_INT, &scattered);
  MPI_Type_commit(&second);
  MPI_Type_commit(&scattered);
  MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);

  MPI_Win_lock_all(0, win);
  MPI_Accumulate(source, 1, second, to, 0, 1, MPI_INT, MPI_REPLACE, win);
  MPI_Accumulate(source + 2, 1, MPI_INT, to, 6, 1, second, MPI_MAX, win);
  for (int target = 0; target < size; target++)
    MPI_Accumulate(source, 3, second, target, 1, 1, scattered, MPI_SUM, win);
  MPI_Type_free(&second);
  MPI_Type_free(&scattered);
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);

  const int wanted[8] = {
      40 + from, -1, 10 + 2 * size, -1, 20 + 3 * size, -1, 30 + 40 * size + size * (size - 1) / 2, 2};
  for (int i = 0; i < 8; i++) EXPECT_EQ(cells[i], wanted[i]);
  return MPI_Finalize();
}
