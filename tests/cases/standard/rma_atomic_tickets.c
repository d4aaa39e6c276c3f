/* MPI_Fetch_and_op and MPI_Compare_and_swap are atomic, also against the owner's own calls: every
 * ticket is drawn exactly once, and every seat has one winner.
 * ranks: 1 2 3 5 */
#include "../expect.h"

enum { DRAWS = 200, SEATS = 40 };
static int own[1 + SEATS];

int main(void) {
  MPI_Comm world = MPI_COMM_WORLD;
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  for (int allocated = 0; allocated < 2; allocated++) {
    MPI_Win win;
    int *cells = own, drawn[5 * DRAWS] = {0}, won[SEATS], one = 1, vacant = 0, me = rank + 1, old;
    if (allocated)
      MPI_Win_allocate(sizeof own, sizeof(int), MPI_INFO_NULL, world, &cells, &win);
    else
      MPI_Win_create(own, sizeof own, sizeof(int), MPI_INFO_NULL, world, &win);
    MPI_Win_lock_all(0, win);
    memset(cells, 0, sizeof own);
    MPI_Win_sync(win);
    MPI_Barrier(world);
    for (int i = 0; i < DRAWS; i++) {
      MPI_Fetch_and_op(&one, &old, MPI_INT, 0, 0, MPI_SUM, win);
      MPI_Win_flush(0, win);
      EXPECT(old >= 0 && old < size * DRAWS);
      drawn[old]++;
    }
    for (int seat = 0; seat < SEATS; seat++) {
      MPI_Compare_and_swap(&me, &vacant, &old, MPI_INT, size - 1, 1 + seat, win);
      MPI_Win_flush(size - 1, win);
      won[seat] = old == 0 ? 1 << rank : 0;
    }
    MPI_Allreduce(MPI_IN_PLACE, drawn, size * DRAWS, MPI_INT, MPI_SUM, world);
    MPI_Allreduce(MPI_IN_PLACE, won, SEATS, MPI_INT, MPI_BOR, world);
    for (int i = 0; i < size * DRAWS; i++) EXPECT_EQ(drawn[i], 1);
    for (int seat = 0; seat < SEATS; seat++) {
      MPI_Fetch_and_op(NULL, &old, MPI_INT, size - 1, 1 + seat, MPI_NO_OP, win);
      MPI_Win_flush(size - 1, win);
      EXPECT(old >= 1 && old <= size && won[seat] == 1 << (old - 1));
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
  }
  return MPI_Finalize();
}
