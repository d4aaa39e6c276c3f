/* Put and get work on every window flavour under every kind of synchronisation, on one rank too.
 * A displacement is scaled by the target's unit, which here differs from rank to rank.
 * ranks: 1 2 3 5 */
#include "../expect.h"

int main(void) {
  static const int flavours[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED,
                                 MPI_WIN_FLAVOR_DYNAMIC};
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Group everyone;
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  MPI_Comm_group(world, &everyone);
  int to = (rank + 1) % size, from = (rank + size - 1) % size, unit = rank % 2 ? 1 : sizeof(int);
  for (int f = 0; f < 4; f++) {
    MPI_Win win;
    MPI_Aint mine, theirs;
    int own[8], *cells = own, *flavour, flag;
    if (f == 0) MPI_Win_create(own, sizeof own, unit, MPI_INFO_NULL, world, &win);
    if (f == 1) MPI_Win_allocate(sizeof own, unit, MPI_INFO_NULL, world, &cells, &win);
    if (f == 2) MPI_Win_allocate_shared(sizeof own, unit, MPI_INFO_NULL, world, &cells, &win);
    if (f == 3) MPI_Win_create_dynamic(MPI_INFO_NULL, world, &win), MPI_Win_attach(win, own, sizeof own);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &flavour, &flag);
    EXPECT(flag && *flavour == flavours[f]);
    MPI_Get_address(own, &mine);
    MPI_Sendrecv(&mine, 1, MPI_AINT, from, 0, &theirs, 1, MPI_AINT, to, 0, world, MPI_STATUS_IGNORE);
    MPI_Aint origin = f == 3 ? theirs : 0, step = f == 3 || to % 2 ? sizeof(int) : 1;

    for (int mode = 3; mode >= 0; mode--) {
      int sent = 100 * mode + rank, got = -1;
      MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, win);
      for (int i = 0; i < 8; i++) cells[i] = -10 * rank - i;
      MPI_Win_unlock(rank, win);
      MPI_Barrier(world);
      if (mode == 0) MPI_Win_fence(0, win);
      if (mode == 1) MPI_Win_post(everyone, 0, win), MPI_Win_start(everyone, 0, win);
      if (mode == 2) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, to, 0, win);
      if (mode == 3) MPI_Win_lock_all(0, win);
      MPI_Put(&sent, 1, MPI_INT, to, origin + 3 * step, 1, MPI_INT, win);
      MPI_Get(&got, 1, MPI_INT, to, origin + 7 * step, 1, MPI_INT, win);
      if (mode == 0) MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
      if (mode == 1) MPI_Win_complete(win), MPI_Win_wait(win);
      if (mode == 2) MPI_Win_unlock(to, win);
      if (mode == 3) MPI_Win_unlock_all(win);
      EXPECT_EQ(got, -10 * to - 7);
      MPI_Barrier(world);
      MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
      for (int i = 0; i < 8; i++) EXPECT_EQ(cells[i], i == 3 ? 100 * mode + from : -10 * rank - i);
      MPI_Win_unlock(rank, win);
    }
    MPI_Win_free(&win);
  }
  MPI_Group_free(&everyone);
  return MPI_Finalize();
}
