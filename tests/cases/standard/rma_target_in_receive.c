/* A passive-target epoch completes while the target is blocked in an unrelated receive, whose
 * message is sent only after the unlock. A flush orders a put before a later get.
 * ranks: 2 3
 * seconds: 10 */
#include "../expect.h"

enum { LONG = 300000 };
static int cells[LONG], out[LONG], back[LONG];

int main(void) {
  MPI_Comm other;
  MPI_Win win;
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_dup(MPI_COMM_WORLD, &other);
  MPI_Win_create(cells, rank ? sizeof cells : 0, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &win);
  for (int target = 1; rank == 0 && target < size; target++) {
    for (int i = 0; i < LONG; i++) out[i] = i + target;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, win);
    MPI_Put(out, LONG, MPI_INT, target, 0, LONG, MPI_INT, win);
    MPI_Win_flush(target, win);
    MPI_Get(back, LONG, MPI_INT, target, 0, LONG, MPI_INT, win);
    MPI_Win_flush(target, win);
    EXPECT(!memcmp(out, back, sizeof out));
    MPI_Accumulate(out, LONG, MPI_INT, target, 0, LONG, MPI_INT, MPI_SUM, win);
    MPI_Win_unlock(target, win);
    MPI_Send(NULL, 0, MPI_INT, target, 0, other);
  }
  if (rank > 0) {
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
    MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
    for (int i = 0; i < LONG; i++) EXPECT_EQ(cells[i], 2 * (i + rank));
    MPI_Win_unlock(rank, win);
  }
  MPI_Win_free(&win);
  MPI_Comm_free(&other);
  return MPI_Finalize();
}
