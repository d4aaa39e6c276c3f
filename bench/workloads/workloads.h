/* Timed MPI workloads in standard C, so that one source builds with every MPI's mpicc.
 *
 * A row's name is a pattern and an amount, as in pingpong_48KiB or deep_queue_1024. Senders rewrite and
 * receivers read every cache line of a payload, as applications do, and a wrong value aborts the job.
 */
#pragma once
#include <mpi.h>
#include <stdint.h>
#include <stdlib.h>

/* Partitioned messages and persistent collectives. Open MPI 5 has them, though its MPI_VERSION is 3;
 * Open MPI 4, which compare-drop-in builds for, does not. */
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_MPI_4_CALLS
#endif

enum { KIB = 1024, MIB = 1024 * 1024, BUFFER_BYTES = 32 * MIB, MOST_RANKS = 256, WORDS_PER_LINE = 8 };

struct pattern {
  const char* name;
  /* Returns how many operations the step made: a ping-pong is two one-way messages. */
  int (*step)(long step);
  void (*before)(void);
  void (*after)(void);
  struct pattern* next;
};

extern struct pattern* patterns;
extern int rank, size, left, right;
extern int amount; /* What the row's name says: doubles where it has a unit, else a plain number. */
extern double *out, *in;

/* PATTERN(title, step[, before, after]) registers a pattern before main() runs. */
#define PATTERN(title, ...)                                              \
  __attribute__((constructor)) static void enter_##title(void) {         \
    static struct pattern entry = {.name = #title, .step = __VA_ARGS__}; \
    entry.next = patterns;                                               \
    patterns = &entry;                                                   \
  }

void expect(int holds, const char* what);

/* Keeps the CPU busy, outside MPI. */
void compute(double seconds);

static inline void produce(double* buffer, int words, double value) {
  for (int i = 0; i < words; i += WORDS_PER_LINE) buffer[i] = value;
}

static inline void consume(const double* buffer, int words, double value) {
  int wrong = 0;
  for (int i = 0; i < words; i += WORDS_PER_LINE) wrong |= buffer[i] != value;
  if (wrong) expect(0, "a payload");
}

static inline double sum_over(int ranks, long step) {
  const int sum_of_ranks = ranks * (ranks - 1) / 2;
  return (double)step * ranks + sum_of_ranks;
}
