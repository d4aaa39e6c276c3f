/* Collectives on all ranks. Roots take turns, so that no rank can run ahead for long. */
#include "workloads.h"

#pragma weak MPI_Allreduce_init

#define WORLD MPI_COMM_WORLD

static int counts[MOST_RANKS], starts[MOST_RANKS];
static MPI_Request request;
static MPI_Comm ring;

static int root_of(long step) { return (int)(step % size); }

static int barrier(long step) {
  (void)step;
  MPI_Barrier(WORLD);
  return 1;
}

static int ibarrier(long step) {
  (void)step;
  MPI_Ibarrier(WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return 1;
}
PATTERN(barrier, barrier)
PATTERN(ibarrier, ibarrier)

static int bcast(long step) {
  if (rank == root_of(step)) produce(in, amount, (double)step);
  MPI_Bcast(in, amount, MPI_DOUBLE, root_of(step), WORLD);
  consume(in, amount, (double)step);
  return 1;
}
PATTERN(bcast, bcast)

static int reduce(long step) {
  produce(out, amount, (double)(step + rank));
  MPI_Reduce(out, in, amount, MPI_DOUBLE, MPI_SUM, root_of(step), WORLD);
  if (rank == root_of(step)) consume(in, amount, sum_over(size, step));
  return 1;
}
PATTERN(reduce, reduce)

static int allreduce(long step) {
  produce(out, amount, (double)(step + rank));
  MPI_Allreduce(out, in, amount, MPI_DOUBLE, MPI_SUM, WORLD);
  consume(in, amount, sum_over(size, step));
  return 1;
}
PATTERN(allreduce, allreduce)

static int iallreduce(long step) {
  produce(out, amount, (double)(step + rank));
  MPI_Iallreduce(out, in, amount, MPI_DOUBLE, MPI_SUM, WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  consume(in, amount, sum_over(size, step));
  return 1;
}
PATTERN(iallreduce, iallreduce)

#ifdef HAS_MPI_4_CALLS
static void open_allreduce(void) {
  MPI_Allreduce_init(out, in, amount, MPI_DOUBLE, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
}

static void close_allreduce(void) { MPI_Request_free(&request); }

static int persistent_allreduce(long step) {
  produce(out, amount, (double)(step + rank));
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  consume(in, amount, sum_over(size, step));
  return 1;
}
PATTERN(persistent_allreduce, persistent_allreduce, open_allreduce, close_allreduce)
#endif

static int exscan(long step) {
  produce(out, amount, (double)(step + rank));
  MPI_Exscan(out, in, amount, MPI_DOUBLE, MPI_SUM, WORLD);
  if (rank > 0) consume(in, amount, sum_over(rank, step));
  MPI_Barrier(WORLD);
  return 1;
}
PATTERN(exscan, exscan)

static int reduce_scatter(long step) {
  for (int peer = 0; peer < size; peer++) produce(out + peer * amount, amount, (double)(step + rank));
  MPI_Reduce_scatter_block(out, in, amount, MPI_DOUBLE, MPI_SUM, WORLD);
  consume(in, amount, sum_over(size, step));
  return 1;
}
PATTERN(reduce_scatter, reduce_scatter)

static void even_blocks(void) {
  for (int peer = 0; peer < size; peer++) {
    counts[peer] = amount;
    starts[peer] = peer * amount;
  }
}

/* The block of rank r has between half the amount and all of it. */
static void uneven_blocks(void) {
  even_blocks();
  for (int peer = 0; peer < size; peer++) counts[peer] -= amount / 2 * peer / size;
}

static void consume_blocks(long step) {
  for (int peer = 0; peer < size; peer++) consume(in + starts[peer], counts[peer], (double)(step + peer));
}

static int allgather(long step) {
  produce(out, amount, (double)(step + rank));
  MPI_Allgather(out, amount, MPI_DOUBLE, in, amount, MPI_DOUBLE, WORLD);
  consume_blocks(step);
  return 1;
}
PATTERN(allgather, allgather, even_blocks)

static int allgatherv(long step) {
  produce(out, amount, (double)(step + rank));
  MPI_Allgatherv(out, counts[rank], MPI_DOUBLE, in, counts, starts, MPI_DOUBLE, WORLD);
  consume_blocks(step);
  return 1;
}
PATTERN(allgatherv, allgatherv, uneven_blocks)

static int gatherv(long step) {
  produce(out, amount, (double)(step + rank));
  MPI_Gatherv(out, counts[rank], MPI_DOUBLE, in, counts, starts, MPI_DOUBLE, root_of(step), WORLD);
  if (rank == root_of(step)) consume_blocks(step);
  return 1;
}
PATTERN(gatherv, gatherv, uneven_blocks)

static int scatter(long step) {
  for (int peer = 0; peer < size && rank == root_of(step); peer++)
    produce(out + peer * amount, amount, (double)(step + peer));
  MPI_Scatter(out, amount, MPI_DOUBLE, in, amount, MPI_DOUBLE, root_of(step), WORLD);
  consume(in, amount, (double)(step + rank));
  return 1;
}
PATTERN(scatter, scatter)

static void produce_for_each(long step) {
  for (int peer = 0; peer < size; peer++)
    produce(out + starts[peer], counts[peer], (double)(step + rank + 1000 * peer));
}

static int alltoall(long step) {
  produce_for_each(step);
  MPI_Alltoall(out, amount, MPI_DOUBLE, in, amount, MPI_DOUBLE, WORLD);
  consume_blocks(step + 1000 * rank);
  return 1;
}
PATTERN(alltoall, alltoall, even_blocks)

static void uneven_pairs(void) {
  even_blocks();
  for (int peer = 0; peer < size; peer++) counts[peer] -= amount / 4 * ((rank + peer) % 3);
}

static int alltoallv(long step) {
  produce_for_each(step);
  MPI_Alltoallv(out, counts, starts, MPI_DOUBLE, in, counts, starts, MPI_DOUBLE, WORLD);
  consume_blocks(step + 1000 * rank);
  return 1;
}
PATTERN(alltoallv, alltoallv, uneven_pairs)

static void open_ring(void) { MPI_Cart_create(WORLD, 1, &size, (int[]){1}, 0, &ring); }

static void close_ring(void) { MPI_Comm_free(&ring); }

static int neighbours(long step) {
  produce(out, amount, (double)(step + rank));
  produce(out + amount, amount, (double)(step + rank));
  MPI_Neighbor_alltoall(out, amount, MPI_DOUBLE, in, amount, MPI_DOUBLE, ring);
  consume(in, amount, (double)(step + left));
  consume(in + amount, amount, (double)(step + right));
  return 1;
}
PATTERN(neighbours, neighbours, open_ring, close_ring)

static int use_and_free(MPI_Comm made) {
  int members = 0, one = 1;
  MPI_Allreduce(&one, &members, 1, MPI_INT, MPI_SUM, made);
  MPI_Comm_free(&made);
  expect(members == size, "a sum");
  return 1;
}

static int comm_cycle(long step) {
  (void)step;
  MPI_Comm_dup(WORLD, &ring);
  return use_and_free(ring);
}

static int split_cycle(long step) {
  MPI_Comm_split(WORLD, 0, (int)((rank + step) % size), &ring);
  return use_and_free(ring);
}
PATTERN(comm_cycle, comm_cycle)
PATTERN(split_cycle, split_cycle)
