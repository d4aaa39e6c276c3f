/* Programs for --check, on three ranks. A comment "next: NAME" stands above each line that a report must
 * name. */
#include <pthread.h>
#include <unistd.h>

#include "../scenarios.h"

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): the mistakes are on purpose.
static int cells[64];
static MPI_Request requests[4];

static void receive_ints(int count) {
  /* next: types_differ */
  MPI_Recv(cells, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void types_differ(void) {
  const float heights[3] = {1, 2, 3};
  for (int step = 0; step < 5; ++step) {
    /* next: types_differ */
    if (rank == 0) MPI_Send(heights, 3, MPI_FLOAT, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) receive_ints(3);
  }
}

/* The mistake comes after so many calls from one line that --check only samples its costly checks there. */
static void late_types_differ(void) {
  for (int step = 0; step < 20000; ++step) {
    MPI_Datatype type = step == 19000 ? MPI_UNSIGNED : MPI_INT;
    /* next: late_types_differ */
    if (rank == 0) MPI_Send(cells, 1 + step / 7 % 3, type, 1, step / 5 % 2, MPI_COMM_WORLD);
    if (rank != 1) continue;
    /* next: late_types_differ */
    MPI_Irecv(cells, 3, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_WORLD, requests);
    MPI_Wait(requests, MPI_STATUS_IGNORE);
  }
}

/* More kinds of send than both ends remember, of types that are freed and made again. */
static void many_types_agree(void) {
  MPI_Datatype elements[] = {MPI_INT, MPI_UNSIGNED, MPI_BYTE};
  for (int step = 0; step < 6000 && rank < 2; ++step) {
    MPI_Datatype element = elements[step / 2 % 3];
    MPI_Datatype pair;
    MPI_Type_contiguous(2, element, &pair);
    MPI_Type_commit(&pair);
    if (rank == 0)
      MPI_Send(cells, step % 5 == 0 ? 1 : 2, step % 5 == 0 ? pair : element, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(cells, 2, element, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&pair);
  }
}

static void communicator_for_life(void) {
  MPI_Comm own;
  MPI_Comm_dup(MPI_COMM_WORLD, &own);
  MPI_Barrier(own);
}

static void persistent_types_differ(void) {
  static float heights[2];
  if (rank == 2) return;
  /* next: persistent_types_differ */
  if (rank == 0) MPI_Send_init(heights, 2, MPI_FLOAT, 1, 0, MPI_COMM_WORLD, requests);
  /* next: persistent_types_differ */
  if (rank == 1) MPI_Recv_init(cells, 2, MPI_INT, 0, 0, MPI_COMM_WORLD, requests);
  MPI_Startall(1, requests);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  MPI_Request_free(requests);
}

static void send_buffer_changes(void) {
  if (rank == 1) receive_ints(64);
  if (rank != 0) return;
  /* next: send_buffer_changes */
  MPI_Isend(cells, 64, MPI_INT, 1, 0, MPI_COMM_WORLD, requests);
  ++cells[63];
  /* next: send_buffer_changes */
  MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void receive_buffer_changes(void) {
  if (rank == 0) MPI_Send(cells, 8, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank != 1) return;
  /* next: receive_buffer_changes */
  MPI_Irecv(cells, 8, MPI_INT, 0, 0, MPI_COMM_WORLD, requests);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  ++cells[2];
  /* next: receive_buffer_changes */
  MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static void receives_overlap(void) {
  for (int step = 0; step < 2 && rank == 0; ++step) MPI_Send(cells, 4, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank != 1) return;
  /* next: receives_overlap */
  MPI_Irecv(cells, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[0]);
  /* next: receives_overlap */
  MPI_Irecv(cells + 3, 4, MPI_INT, 0, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void type_overlaps_itself(void) {
  MPI_Datatype type;
  MPI_Type_vector(2, 2, 1, MPI_INT, &type);
  MPI_Type_commit(&type);
  /* next: type_overlaps_itself */
  MPI_Bcast(cells, 1, type, 0, MPI_COMM_WORLD);
  MPI_Type_free(&type);
}

static void beyond_heap_block(void) {
  int* block = calloc(16, sizeof *block);
  /* next: beyond_heap_block */
  if (rank == 0) MPI_Send(block + 8, 16, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) receive_ints(16);
  free(block);
}

static void beyond_variable(void) {
  int row[4] = {0};
  /* next: beyond_variable */
  if (rank == 0) MPI_Send(row, 5, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) receive_ints(5);
}

static void other_variable_type(void) {
  long steps = 1;
  /* next: other_variable_type */
  MPI_Bcast(&steps, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
}

static void relies_on_buffering(void) {
  if (rank == 2) return;
  /* next: relies_on_buffering */
  MPI_Send(cells, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
  MPI_Recv(cells, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void ready_too_early(void) {
  /* next: ready_too_early */
  if (rank == 0) MPI_Irsend(cells, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, requests);
  if (rank == 1) MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) receive_ints(1);
  if (rank == 0) MPI_Wait(requests, MPI_STATUS_IGNORE);
}

static MPI_Win open_window(int assertions) {
  static int exposed[8];
  MPI_Win window;
  MPI_Win_create(exposed, sizeof exposed, sizeof *exposed, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  /* next: false_assertion */
  MPI_Win_fence(assertions, window);
  return window;
}

static void close_window(MPI_Win window) {
  MPI_Win_fence(0, window);
  MPI_Win_free(&window);
}

static void origins_race(void) {
  MPI_Win window = open_window(0);
  /* next: origins_race */
  if (rank == 1) MPI_Put(cells, 2, MPI_INT, 0, 1, 2, MPI_INT, window);
  /* next: origins_race */
  if (rank == 2) MPI_Get(cells, 2, MPI_INT, 0, 2, 2, MPI_INT, window);
  close_window(window);
}

static void locked_origins_race(void) {
  MPI_Win window = open_window(MPI_MODE_NOSUCCEED);
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
  /* next: locked_origins_race */
  if (rank > 0) MPI_Put(cells, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  MPI_Win_unlock(0, window);
  MPI_Win_free(&window);
}

static void false_assertion(void) {
  MPI_Win window = open_window(MPI_MODE_NOPUT);
  /* next: false_assertion */
  if (rank == 1) MPI_Put(cells, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  close_window(window);
}

static void target_type_differs(void) {
  MPI_Win window = open_window(0);
  /* next: target_type_differs */
  if (rank == 1) MPI_Put(cells, 1, MPI_INT, 0, 0, 1, MPI_FLOAT, window);
  close_window(window);
}

static void* meet(void* unused) {
  /* next: second_thread */
  MPI_Barrier(MPI_COMM_WORLD);
  return unused;
}

static void second_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, meet, NULL);
  pthread_join(thread, NULL);
}

static void handles_leak(void) {
  for (int step = 0; step < 7; ++step) {
    MPI_Comm copy;
    /* next: handles_leak */
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    if (step < 2) MPI_Comm_free(&copy);
  }
}

/* The rest are correct. */

static void interleaved_columns(void) {
  MPI_Datatype column;
  MPI_Type_vector(8, 1, 8, MPI_INT, &column);
  MPI_Type_commit(&column);
  for (int side = 0; side < 2; ++side) {
    MPI_Irecv(cells + side, 1, column, (rank + 2) % 3, side, MPI_COMM_WORLD, &requests[side]);
    MPI_Isend(cells + 2, 1, column, (rank + 1) % 3, side, MPI_COMM_WORLD, &requests[2 + side]);
  }
  MPI_Type_free(&column);
  MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
}

static void part_of_a_structure(void) {
  struct {
    int number;
    float weight;
  } items[2] = {{0, 0}, {0, 0}};
  MPI_Datatype item;
  MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, sizeof(int)}, (MPI_Datatype[]){MPI_INT, MPI_FLOAT},
                         &item);
  MPI_Type_commit(&item);
  if (rank == 0) MPI_Send(cells, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(items, 2, item, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Type_free(&item);
}

/* Rank 1 waits outside MPI until the send has ended, so holding it back must not stop the job. */
static void receiver_waits_for_a_file(void) {
  if (rank == 0) {
    MPI_Send(cells, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    REQUIRE(fclose(fopen("sent", "w")) == 0);
  }
  while (rank == 1 && access("sent", F_OK) != 0) usleep(10000);
  if (rank == 1) receive_ints(1);
}

static void ordered_accesses(void) {
  MPI_Win window = open_window(0);
  MPI_Accumulate(cells, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  for (int turn = 0; turn < size; ++turn) {
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
    if (turn == rank) MPI_Put(cells, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
    MPI_Win_flush(0, window);
    if (turn == rank) MPI_Rget(cells, 1, MPI_INT, 0, 0, 1, MPI_INT, window, requests);
    MPI_Win_unlock(0, window);
    ++cells[0];
    if (turn == rank) MPI_Wait(requests, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Win_free(&window);
}

static void true_deadlock(void) {
  MPI_Isend(cells, 1, MPI_INT, 0, 1, MPI_COMM_WORLD, requests);
  MPI_Recv(cells + 1, 1, MPI_INT, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void reads_pending_buffer(void) {
  int* block = calloc(8, sizeof *block);
  MPI_Irecv(block, 8, MPI_INT, rank, 0, MPI_COMM_WORLD, requests);
  /* next: reads_pending_buffer */
  cells[0] = block[3];
  MPI_Send(cells, 8, MPI_INT, rank, 0, MPI_COMM_WORLD);
  MPI_Wait(requests, MPI_STATUS_IGNORE);
  free(block);
}

static void sum_beyond_block(void) {
  int* block = calloc(1023, sizeof *block);
  MPI_Allreduce(MPI_IN_PLACE, block, 1024, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  free(block);
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static const struct Scenario scenarios[] = {
    SCENARIO(types_differ, IN_WORLD),
    SCENARIO(late_types_differ, IN_WORLD),
    SCENARIO(many_types_agree, IN_WORLD),
    SCENARIO(communicator_for_life, IN_WORLD),
    SCENARIO(persistent_types_differ, IN_WORLD),
    SCENARIO(send_buffer_changes, IN_WORLD),
    SCENARIO(receive_buffer_changes, IN_WORLD),
    SCENARIO(receives_overlap, IN_WORLD),
    SCENARIO(type_overlaps_itself, IN_WORLD),
    SCENARIO(beyond_heap_block, IN_WORLD),
    SCENARIO(beyond_variable, IN_WORLD),
    SCENARIO(other_variable_type, IN_WORLD),
    SCENARIO(relies_on_buffering, IN_WORLD),
    SCENARIO(ready_too_early, IN_WORLD),
    SCENARIO(origins_race, IN_WORLD),
    SCENARIO(locked_origins_race, IN_WORLD),
    SCENARIO(false_assertion, IN_WORLD),
    SCENARIO(target_type_differs, IN_WORLD),
    SCENARIO(second_thread, IN_WORLD),
    SCENARIO(handles_leak, IN_WORLD),
    SCENARIO(interleaved_columns, IN_WORLD),
    SCENARIO(part_of_a_structure, IN_WORLD),
    SCENARIO(receiver_waits_for_a_file, IN_WORLD),
    SCENARIO(ordered_accesses, IN_WORLD),
    SCENARIO(true_deadlock, IN_WORLD),
    SCENARIO(reads_pending_buffer, IN_WORLD),
    SCENARIO(sum_beyond_block, IN_WORLD),
    {0},
};

int main(int argc, char** argv) { return run_scenario(scenarios, argv[argc - 1]); }
