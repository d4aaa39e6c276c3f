/* Calls for callgrind to count, on rank 0 of two. Rank 1 has always done its part already, so nothing waits.
 * Each batch makes one dump, named after its work. */
#include <mpi.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <valgrind/callgrind.h>

enum { batches = 12, calls_per_batch = 100 };

static int rank;
static atomic_long* ready; /* The step that rank 1 has come to. */
static long step;

static void await_rank_1(void) {
  while (atomic_load(ready) < step) sched_yield();
  sched_yield();
}

static int send_and_receive(void) {
  double sent = (double)step, received = 0;
  if (rank == 1) {
    MPI_Recv(&received, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&sent, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    atomic_store(ready, step);
    return received == sent;
  }
  CALLGRIND_TOGGLE_COLLECT;
  MPI_Send(&sent, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
  CALLGRIND_TOGGLE_COLLECT;
  await_rank_1();
  CALLGRIND_TOGGLE_COLLECT;
  MPI_Recv(&received, 1, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  CALLGRIND_TOGGLE_COLLECT;
  return received == sent;
}

static int allreduce(void) {
  double own = (double)step, sum = 0;
  if (rank == 1) {
    atomic_store(ready, step);
  } else {
    await_rank_1();
  }
  CALLGRIND_TOGGLE_COLLECT;
  MPI_Allreduce(&own, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  CALLGRIND_TOGGLE_COLLECT;
  return sum == 2 * own;
}

static void count(const char* name, int (*work)(void)) {
  for (int batch = 0; batch < batches; ++batch) {
    for (int call = 0; call < calls_per_batch; ++call) {
      ++step;
      if (work()) continue;
      fprintf(stderr, "wrong result in %s\n", name);
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    CALLGRIND_DUMP_STATS_AT(name);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win window;
  MPI_Aint bytes;
  int unit;
  MPI_Win_allocate_shared(sizeof *ready, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &ready, &window);
  atomic_store(ready, 0);
  MPI_Win_shared_query(window, 1, &bytes, &unit, &ready);
  MPI_Barrier(MPI_COMM_WORLD);

  count("send_and_receive_8B", send_and_receive);
  count("allreduce_8B", allreduce);

  MPI_Win_free(&window);
  return MPI_Finalize();
}
