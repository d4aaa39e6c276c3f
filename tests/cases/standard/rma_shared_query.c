/* Segments of a shared window follow each other with no padding and can be read directly.
 * Asking about MPI_PROC_NULL describes the lowest rank whose segment is not empty.
 * ranks: 1 2 3 5 */
#include "../expect.h"

static int rank, size;
static int length_of(int r) { return size > 1 && r == 0 ? 0 : 1001 + r; }

int main(void) {
  MPI_Win win;
  MPI_Aint bytes;
  char *mine, *first, *segment;
  int unit;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Win_allocate_shared(length_of(rank), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &mine, &win);
  MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
  for (int i = 0; i < length_of(rank); i++) mine[i] = (char)('a' + rank);
  MPI_Win_sync(win);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_sync(win);

  int lowest = size > 1, offset = 0;
  MPI_Win_shared_query(win, MPI_PROC_NULL, &bytes, &unit, &first);
  EXPECT(first != NULL);
  EXPECT_EQ(bytes, length_of(lowest));
  EXPECT_EQ(unit, 1);
  for (int r = lowest; r < size; r++) {
    MPI_Win_shared_query(win, r, &bytes, &unit, &segment);
    EXPECT_EQ(bytes, length_of(r));
    EXPECT_EQ(segment - first, offset);
    if (r == rank) EXPECT(segment == mine);
    for (int i = 0; i < bytes; i++) EXPECT_EQ(segment[i], 'a' + r);
    offset += (int)bytes;
  }
  MPI_Win_unlock_all(win);
  MPI_Win_free(&win);
  return MPI_Finalize();
}
