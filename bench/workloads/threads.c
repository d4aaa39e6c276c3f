/* Under MPI_THREAD_MULTIPLE. A row's amount is the number of threads in each rank.
 * Each thread has a communicator of its own. */
#include <pthread.h>

#include "workloads.h"

enum { MOST_THREADS = 64, ROUNDS = 200, WINDOW = 16 };

static MPI_Comm communicators[MOST_THREADS];

static void duplicate(void) {
  for (int i = 0; i < amount; i++) MPI_Comm_dup(MPI_COMM_WORLD, communicators + i);
}

static void release(void) {
  for (int i = 0; i < amount; i++) MPI_Comm_free(communicators + i);
}

static void in_threads(void* (*work)(void*)) {
  pthread_t threads[MOST_THREADS];
  for (int i = 0; i < amount; i++)
    expect(!pthread_create(threads + i, NULL, work, communicators + i), "a thread");
  for (int i = 0; i < amount; i++) pthread_join(threads[i], NULL);
}

/* On one rank, the neighbour is the rank itself: then nothing but the library keeps threads from scaling. */
static void* exchange_bursts(void* own) {
  MPI_Comm communicator = *(MPI_Comm*)own;
  MPI_Request requests[2 * WINDOW];
  MPI_Status statuses[2 * WINDOW];
  long sent[WINDOW], received[WINDOW];
  for (long round = 0; round < ROUNDS; round++) {
    for (int i = 0; i < WINDOW; i++)
      MPI_Irecv(received + i, 1, MPI_LONG, left, i, communicator, requests + i);
    for (int i = 0; i < WINDOW; i++) {
      sent[i] = round + i;
      MPI_Isend(sent + i, 1, MPI_LONG, right, i, communicator, requests + WINDOW + i);
    }
    MPI_Waitall(2 * WINDOW, requests, statuses);
    for (int i = 0; i < WINDOW; i++) expect(received[i] == round + i, "a payload");
  }
  return NULL;
}

static void* add_up(void* own) {
  for (long round = 0; round < ROUNDS; round++) {
    double sum = (double)(round + rank);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, *(MPI_Comm*)own);
    expect(sum == sum_over(size, round), "a sum");
  }
  return NULL;
}

static int thread_bursts(long step) {
  (void)step;
  in_threads(exchange_bursts);
  return amount * ROUNDS * WINDOW;
}

static int thread_sums(long step) {
  (void)step;
  in_threads(add_up);
  return amount * ROUNDS;
}
PATTERN(thread_bursts, thread_bursts, duplicate, release)
PATTERN(thread_sums, thread_sums, duplicate, release)
