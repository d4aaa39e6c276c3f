/* One-sided operations that must complete eventually. The argument names the scenario. */
#include <unistd.h>

#include "../pace.h"

static const int one = 1;
static const double patience = 10;
static int rank;
static volatile int* flags;
static MPI_Win window;

static void poll_by_request(void) {
  int seen = 0;
  MPI_Request request;
  MPI_Rget_accumulate(NULL, 0, MPI_INT, &seen, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_NO_OP, window, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void poll_by_null_request(void) {
  int done = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void poll_by_probe_that_finds(void) {
  int found = 0;
  MPI_Iprobe(1, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void poll_until_set(int flag, void (*poll)(void)) {
  for (const double end = MPI_Wtime() + patience; !flags[flag]; poll()) EXPECT(MPI_Wtime() < end);
}

/* Each way of polling finds its answer at once, and must serve the origin all the same. */
static void target_polls(void) {
  void (*const polls[])(void) = {poll_by_request, poll_by_null_request, poll_by_probe_that_finds};
  int token = 0;
  if (rank == 1) MPI_Send(&token, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  for (int way = 0; way < 3; way++) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
      poll_until_set(way, polls[way]);
    } else {
      usleep(50000);
      MPI_Accumulate(&one, 1, MPI_INT, 0, way, 1, MPI_INT, MPI_SUM, window);
      MPI_Win_flush(0, window);
    }
  }
  if (rank == 0) MPI_Recv(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* A put arrives while its origin waits in another call. One whose request has completed arrives even while
 * its origin is outside MPI. */
static void origin_rests(void) {
  if (rank == 0) {
    poll_until_set(0, poll_by_null_request);
    poll_until_set(1, poll_by_null_request);
    mark("arrived");
    poll_until_set(2, poll_by_null_request);
  } else {
    for (int flag = 0; flag < 2; flag++) {
      MPI_Request request;
      MPI_Rput(&one, 1, MPI_INT, 0, flag, 1, MPI_INT, window, &request);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    await("arrived");
    MPI_Put(&one, 1, MPI_INT, 0, 2, 1, MPI_INT, window);
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void write_flag(void) {
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  MPI_Put(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  MPI_Win_unlock(0, window);
}

static int read_flag(int microseconds) {
  int seen = 0;
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
  MPI_Get(&seen, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  MPI_Win_flush(0, window);
  usleep(microseconds);
  MPI_Win_unlock(0, window);
  return seen;
}

/* The readers' turns overlap, so the writer gets the lock only if new readers wait for it. */
static void readers_overlap(void) {
  if (rank == 1) {
    usleep(200000);
    write_flag();
  } else if (rank > 1) {
    for (const double end = MPI_Wtime() + patience; !read_flag(50000 + 7000 * rank);)
      EXPECT(MPI_Wtime() < end);
  }
}

/* While a writer waits, one reader keeps its lock until another has had many turns. */
static void reader_awaits_reader(void) {
  int token = 0;
  if (rank == 1) MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) {
    MPI_Recv(&token, 1, MPI_INT, 3, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Win_unlock(0, window);
  } else if (rank == 2) {
    write_flag();
  } else if (rank == 3) {
    for (int turn = 0; turn < 100; turn++) EXPECT_EQ(read_flag(2000), 0);
    MPI_Send(&token, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
  }
}

static void open_fence(void) {
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  MPI_Win_fence(0, window);
  MPI_Put(&one, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
  EXPECT_EQ(MPI_Win_free(&window), MPI_ERR_RMA_SYNC);
  MPI_Win_fence(0, window);
  EXPECT_EQ(flags[0], 1);
}

int main(int argc, char** argv) {
  static int cells[3];
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  EXPECT(argc == 3);
  flags = cells;
  if (strcmp(argv[1], "created") == 0) {
    MPI_Win_create(cells, sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  } else {
    MPI_Win_allocate(sizeof cells, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&flags, &window);
    flags[0] = flags[1] = flags[2] = 0;
  }
  MPI_Barrier(MPI_COMM_WORLD);

  if (strcmp(argv[2], "readers_overlap") == 0) {
    readers_overlap();
  } else if (strcmp(argv[2], "reader_awaits_reader") == 0) {
    reader_awaits_reader();
  } else if (strcmp(argv[2], "open_fence") == 0) {
    open_fence();
  } else {
    MPI_Win_lock_all(0, window);
    strcmp(argv[2], "target_polls") == 0 ? target_polls() : origin_rests();
    MPI_Win_unlock_all(window);
  }
  EXPECT_EQ(MPI_Win_free(&window), MPI_SUCCESS);
  return MPI_Finalize();
}
