/* Each rank reaches into its right neighbour. Rows named created_... use memory from malloc. */
#include <string.h>

#include "workloads.h"

static MPI_Win window;
static MPI_Group from_left, to_right;
static double *exposed, *own_memory;
static int64_t calls;

static MPI_Aint window_bytes(void) { return (MPI_Aint)((amount + 8) * sizeof(double)); }

static void allocate(void) {
  MPI_Win_allocate(window_bytes(), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &exposed, &window);
  memset(exposed, 0, window_bytes());
  MPI_Barrier(MPI_COMM_WORLD);
}

static void create(void) {
  own_memory = calloc(amount + 8, sizeof(double));
  exposed = own_memory;
  MPI_Win_create(exposed, window_bytes(), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
}

static void release(void) {
  MPI_Win_free(&window);
  free(own_memory);
  own_memory = NULL;
}

static void lock_all(void) {
  calls = 0;
  MPI_Win_lock_all(0, window);
  MPI_Win_sync(window);
}

static void allocate_and_lock(void) {
  allocate();
  lock_all();
}

static void create_and_lock(void) {
  create();
  lock_all();
}

static void unlock_and_release(void) {
  MPI_Win_unlock_all(window);
  release();
}

#define PASSIVE_PATTERNS(name)                               \
  PATTERN(name, name, allocate_and_lock, unlock_and_release) \
  PATTERN(created_##name, name, create_and_lock, unlock_and_release)

static int fetch_add(long step) {
  int64_t one = 1, before;
  MPI_Fetch_and_op(&one, &before, MPI_INT64_T, right, 0, MPI_SUM, window);
  MPI_Win_flush(right, window);
  (void)step;
  expect(before == calls++, "a counter");
  return 1;
}
PASSIVE_PATTERNS(fetch_add)

static int put_get(long step) {
  produce(out, amount, (double)step);
  MPI_Put(out, amount, MPI_DOUBLE, right, 0, amount, MPI_DOUBLE, window);
  MPI_Win_flush(right, window);
  MPI_Get(in, amount, MPI_DOUBLE, right, 0, amount, MPI_DOUBLE, window);
  MPI_Win_flush(right, window);
  consume(in, amount, (double)step);
  return 2;
}
PASSIVE_PATTERNS(put_get)

static int accumulate(long step) {
  produce(out, amount, 1);
  MPI_Accumulate(out, amount, MPI_DOUBLE, right, 0, amount, MPI_DOUBLE, MPI_SUM, window);
  MPI_Win_flush(right, window);
  if (++calls % 64 != 0) return 1;
  MPI_Get(in, amount, MPI_DOUBLE, right, 0, amount, MPI_DOUBLE, window);
  MPI_Win_flush(right, window);
  (void)step;
  consume(in, amount, (double)calls);
  return 1;
}
PASSIVE_PATTERNS(accumulate)

/* Rank 0 needs data from a rank that computes, and then computes as long itself. */
static int busy_target(long step) {
  if (rank == 0) put_get(step);
  compute(100e-6);
  MPI_Barrier(MPI_COMM_WORLD);
  return 1;
}
PASSIVE_PATTERNS(busy_target)

static int fence(long step) {
  produce(out, amount, (double)(step + rank));
  MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
  MPI_Put(out, amount, MPI_DOUBLE, right, 0, amount, MPI_DOUBLE, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  consume(exposed, amount, (double)(step + left));
  return 1;
}
PATTERN(fence, fence, allocate, release)
PATTERN(created_fence, fence, create, release)

static void allocate_with_groups(void) {
  MPI_Group all;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  MPI_Group_incl(all, 1, &left, &from_left);
  MPI_Group_incl(all, 1, &right, &to_right);
  MPI_Group_free(&all);
  allocate();
}

static void release_with_groups(void) {
  MPI_Group_free(&from_left);
  MPI_Group_free(&to_right);
  release();
}

static int post_start(long step) {
  produce(out, amount, (double)(step + rank));
  MPI_Win_post(from_left, 0, window);
  MPI_Win_start(to_right, 0, window);
  MPI_Put(out, amount, MPI_DOUBLE, right, 0, amount, MPI_DOUBLE, window);
  MPI_Win_complete(window);
  MPI_Win_wait(window);
  consume(exposed, amount, (double)(step + left));
  return 1;
}
PATTERN(post_start, post_start, allocate_with_groups, release_with_groups)

static int window_cycle(long step) {
  create();
  fence(step);
  release();
  return 1;
}
PATTERN(window_cycle, window_cycle)
