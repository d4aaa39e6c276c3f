/* usage: workloads                 starts, synchronises and ends
 *        workloads memory          prints the MiB per rank, once all pairs have talked
 *        workloads ROW...          prints each row's microseconds per operation; handy under a profiler
 *        workloads serve FOLDER    runs the batches that compare asks for, through the pipes in FOLDER
 * WORKLOADS_THREADS=1 asks for MPI_THREAD_MULTIPLE.
 */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "workloads.h"

struct pattern* patterns;
int rank, size, left, right, amount;
double *out, *in;

static char row[64] = "start-up";
static const struct pattern* current;

void expect(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "rank %d: %s is wrong in %s\n", rank, what, row);
  MPI_Abort(MPI_COMM_WORLD, 3);
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void compute(double seconds) {
  const double end = now() + seconds;
  while (now() < end) {
  }
}

static void leave_row(void) {
  if (current && current->after) current->after();
  current = NULL;
}

static void enter_row(const char* name) {
  char pattern[sizeof row], unit[8] = "";
  if (current && strcmp(name, row) == 0) return;
  leave_row();
  snprintf(row, sizeof row, "%s", name);
  strcpy(pattern, row);
  char* suffix = strrchr(pattern, '_');
  amount = 0;
  if (suffix && sscanf(suffix, "_%d%7s", &amount, unit) >= 1) *suffix = 0;
  if (*unit) {
    const int unit_bytes = *unit == 'M' ? MIB : *unit == 'K' ? KIB : 1;
    amount = (int)(amount * unit_bytes / sizeof(double));
  }
  current = patterns;
  while (current && strcmp(current->name, pattern) != 0) current = current->next;
  expect(current != NULL, "the name");
  if (!out) {
    out = memset(aligned_alloc(4096, BUFFER_BYTES), 0, BUFFER_BYTES);
    in = memset(aligned_alloc(4096, BUFFER_BYTES), 0, BUFFER_BYTES);
  }
  if (current->before) current->before();
}

/* The slowest rank's seconds for `steps` steps, after a few that warm the caches. */
static double time_batch(long steps, long* operations) {
  static long step;
  for (long i = 0; i <= steps / 4; i++) current->step(++step);
  MPI_Barrier(MPI_COMM_WORLD);
  double seconds = -now();
  *operations = 0;
  for (long i = 0; i < steps; i++) *operations += current->step(++step);
  seconds += now();
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

static void print_row(const char* name) {
  long steps = 1, operations;
  double seconds;
  enter_row(name);
  while ((seconds = time_batch(steps, &operations)) < 0.5) steps *= 2;
  if (rank == 0) printf("%s %.5g\n", name, seconds / (double)operations * 1e6);
}

/* Between batches every rank sleeps in read(), outside MPI, so that another MPI's job has the machine. */
static void serve(const char* folder) {
  char path[512], name[sizeof row];
  long steps, operations;
  snprintf(path, sizeof path, "%s/%d", folder, rank);
  FILE* orders = fopen(path, "r");
  snprintf(path, sizeof path, "%s/answers", folder);
  FILE* answers = fopen(path, "w");
  expect(orders && answers, "a pipe");
  while (fscanf(orders, "%63s %ld", name, &steps) == 2 && steps > 0) {
    enter_row(name);
    double seconds = time_batch(steps, &operations);
    if (rank == 0) {
      fprintf(answers, "%.9f %ld\n", seconds, operations);
      fflush(answers);
    }
  }
}

/* Proportional set size, which charges each rank its share of the shared pages. */
static void print_memory(void) {
  char line[128];
  double kib = 0;
  out = calloc(size, KIB);
  in = calloc(size, KIB);
  enter_row("alltoall_1KiB");
  for (long step = 0; step < 20; step++) current->step(step);
  MPI_Barrier(MPI_COMM_WORLD);
  FILE* totals = fopen("/proc/self/smaps_rollup", "r");
  while (totals && fgets(line, sizeof line, totals) && sscanf(line, "Pss: %lf", &kib) != 1) {
  }
  expect(kib > 0, "the memory in use");
  fclose(totals);
  MPI_Allreduce(MPI_IN_PLACE, &kib, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("memory %.4g\n", kib / size / KIB);
}

int main(int argc, char** argv) {
  int wanted = getenv("WORKLOADS_THREADS") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, provided;
  MPI_Init_thread(&argc, &argv, wanted, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  left = (rank + size - 1) % size;
  right = (rank + 1) % size;
  expect(provided >= wanted, "the thread level");
  expect(size <= MOST_RANKS, "the job's size");
  if (argc == 2 && strcmp(argv[1], "memory") == 0)
    print_memory();
  else if (argc == 3 && strcmp(argv[1], "serve") == 0)
    serve(argv[2]);
  else
    for (int arg = 1; arg < argc; arg++) print_row(argv[arg]);
  leave_row();
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return 0;
}
