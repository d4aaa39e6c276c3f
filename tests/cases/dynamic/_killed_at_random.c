/* Mixed traffic in which one or two ranks are killed at random moments; the argument is the seed. Whatever a
 * call reports as done must be right. The survivors revoke, shrink and check a sum, and rank 0 of them prints
 * it. */
#include <mpi.h>

#include <mpi-ext.h>

#include "_random_deaths.h"

enum { LONG = 60000, KINDS = 10, MOST_RANKS = 64 };

static int out[LONG], in[LONG];

static void fill(int length, int value) {
  for (int i = 0; i < length; i++) out[i] = value + i;
}

static int checked(int code, int length, int value, int step) {
  for (int i = 0; code == MPI_SUCCESS && i < length; i++) EXPECT_EQ(in[i], value + step * i);
  return code;
}

static int from_anyone(MPI_Comm comm, int rank, int size, int length, int round) {
  MPI_Request requests[2];
  fill(length, round);
  MPI_Irecv(in, length, MPI_INT, MPI_ANY_SOURCE, round, comm, &requests[0]);
  MPI_Isend(out, length, MPI_INT, (rank + 1) % size, round, comm, &requests[1]);
  const int code = MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  if (code == MPI_SUCCESS) return checked(code, length, round, 1);
  MPIX_Comm_revoke(comm);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  return code;
}

static int count_under_lock(MPI_Win window, int target) {
  const long one = 1;
  const long many[8] = {0};
  long before = -1;
  int code = MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
  if (code != MPI_SUCCESS) return code;
  code = MPI_Fetch_and_op(&one, &before, MPI_LONG, target, 0, MPI_SUM, window);
  code |= MPI_Accumulate(many, 8, MPI_LONG, target, 0, 8, MPI_LONG, MPI_SUM, window);
  code |= MPI_Win_unlock(target, window);
  EXPECT(code != MPI_SUCCESS || before >= 0);
  return code;
}

/* All ranks draw the same numbers. */
static int one_round(MPI_Comm comm, const MPI_Win windows[2], int round) {
  static const int lengths[] = {1, 8, 1000, LONG};
  int rank = 0, size = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  const int length = lengths[draw(4)], root = draw(size), left = (rank + size - 1) % size;
  const int sum_of_ranks = size * (size - 1) / 2;
  MPI_Request request;
  MPI_Comm part;
  fill(length, rank);
  switch (draw(KINDS)) {
    case 0:
      return checked(MPI_Sendrecv(out, length, MPI_INT, (rank + 1) % size, round, in, length, MPI_INT, left,
                                  round, comm, MPI_STATUS_IGNORE),
                     length, left, 1);
    case 1:
      return from_anyone(comm, rank, size, length, round);
    case 2:
      return checked(MPI_Allreduce(out, in, length, MPI_INT, MPI_SUM, comm), length, sum_of_ranks, size);
    case 3:
      memcpy(in, out, length * sizeof *in);
      return checked(MPI_Bcast(in, length, MPI_INT, root, comm), length, root, 1);
    case 4:
      return checked(MPI_Alltoall(out, 0, MPI_INT, in, 0, MPI_INT, comm) |
                         MPI_Allgather(out, 1, MPI_INT, in, 1, MPI_INT, comm),
                     size, 0, 1);
    case 5:
      MPI_Iallreduce(out, in, length, MPI_INT, MPI_MAX, comm, &request);
      return checked(MPI_Wait(&request, MPI_STATUS_IGNORE), length, size - 1, 1);
    case 6: {
      const int code = MPI_Comm_split(comm, rank % 2, 0, &part);
      return code != MPI_SUCCESS ? code : MPI_Comm_free(&part);
    }
    case 7:
      return MPI_Barrier(comm);
    default:
      return count_under_lock(windows[root % 2], (rank + root) % size);
  }
}

/* Each survivor must come to the same flag and the same outcome. */
static int all_agree(MPI_Comm comm, int holds, unsigned* history) {
  const int code = MPIX_Comm_agree(comm, &holds);
  *history = 31 * *history + 2 * (unsigned)holds + (code == MPI_SUCCESS);
  return code == MPI_SUCCESS && holds;
}

int main(int argc, char** argv) {
  static long created[8];
  long* allocated = NULL;
  MPI_Win windows[2];
  MPI_Comm comm, shrunk;
  int rank = 0, size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  EXPECT(argc == 2 && size >= 3 && size <= MOST_RANKS);
  state = strtoull(argv[1], NULL, 10);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Win_create(created, sizeof created, 1, MPI_INFO_NULL, comm, &windows[0]);
  MPI_Win_allocate(sizeof created, 1, MPI_INFO_NULL, comm, &allocated, &windows[1]);
  memset(allocated, 0, sizeof created);
  for (int i = 0; i < 2; i++) MPI_Win_set_errhandler(windows[i], MPI_ERRORS_RETURN);
  unsigned history = 0;
  all_agree(comm, 1, &history);

  /* The second often dies while the others recover from the first, and the two may be the same. */
  const int first = draw(size), second = draw(size), moment = draw(30000), later = draw(3000);
  if (rank == first || rank == second) die_after(rank == first ? moment : moment + later);
  const int survivors = size - 1 - (first != second);
  const int wanted = size * (size - 1) / 2 - first - (first != second ? second : 0);

  for (int round = 0; one_round(comm, windows, round) == MPI_SUCCESS; round++) continue;
  for (int sum = -1, done = 0; !done;) {
    MPIX_Comm_revoke(comm);
    EXPECT_EQ(MPIX_Comm_shrink(comm, &shrunk), MPI_SUCCESS);
    MPI_Comm_free(&comm);
    comm = shrunk;
    MPI_Comm_size(comm, &size);
    const int code = MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    done = all_agree(comm, code == MPI_SUCCESS && size == survivors, &history);
    if (done) EXPECT_EQ(sum, wanted);
  }

  unsigned highest = 0;
  EXPECT_EQ(MPI_Allreduce(&history, &highest, 1, MPI_UNSIGNED, MPI_MAX, comm), MPI_SUCCESS);
  EXPECT_EQ(history, highest);
  for (int i = 0; i < 2; i++) EXPECT_EQ(MPI_Win_free(&windows[i]), MPI_SUCCESS);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_free(&comm);
  EXPECT_EQ(MPI_Finalize(), MPI_SUCCESS);
  if (rank == 0) puts("right");
  return 0;
}
