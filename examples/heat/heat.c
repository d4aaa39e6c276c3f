/* Finds the steady temperature of a square plate whose top edge is hot, by Jacobi iteration.
 *
 * Each rank owns a band of rows. In each step it swaps its outer rows with its neighbours, and all ranks
 * agree on the largest change. Rank 0 then solves the whole plate alone and compares.
 *
 *     mpicc heat.c -o heat -lm && mpiexec -n 4 ./heat [ROWS]
 */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static const double hot = 100.0;
static const double tolerance = 1e-3;

/* Rows 1 to `rows` are ours. Rows 0 and rows + 1 are halos: a neighbour's row, or the plate's edge. */
typedef struct {
  int rows;
  int width; /* With the left and right edges. */
  double* now;
  double* next;
} Band;

static void* allocate(size_t count, size_t size) {
  void* memory = calloc(count, size);
  if (!memory) {
    fprintf(stderr, "heat: out of memory\n");
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return memory;
}

static double* row(const Band* band, int index) { return band->now + (size_t)index * band->width; }

static int first_row(int side, int rank, int ranks) { return (int)((long)side * rank / ranks); }

static Band make_band(int side, int rank, int ranks) {
  Band band = {.rows = first_row(side, rank + 1, ranks) - first_row(side, rank, ranks), .width = side + 2};
  band.now = allocate((size_t)(band.rows + 2) * band.width, sizeof(double));
  band.next = allocate((size_t)(band.rows + 2) * band.width, sizeof(double));
  if (rank == 0)
    for (int x = 0; x < band.width; ++x) band.now[x] = band.next[x] = hot;
  return band;
}

static void free_band(Band* band) {
  free(band->now);
  free(band->next);
}

static void exchange_halos(const Band* band, int above, int below, MPI_Comm comm) {
  MPI_Sendrecv(row(band, 1), band->width, MPI_DOUBLE, above, 0, row(band, band->rows + 1), band->width,
               MPI_DOUBLE, below, 0, comm, MPI_STATUS_IGNORE);
  MPI_Sendrecv(row(band, band->rows), band->width, MPI_DOUBLE, below, 1, row(band, 0), band->width,
               MPI_DOUBLE, above, 1, comm, MPI_STATUS_IGNORE);
}

/* Replaces each cell by the mean of its four neighbours, and returns the largest change. */
static double relax(Band* band) {
  double largest = 0;
  for (int y = 1; y <= band->rows; ++y) {
    const double* up = row(band, y - 1);
    const double* here = row(band, y);
    const double* down = row(band, y + 1);
    double* next = band->next + (size_t)y * band->width;
    for (int x = 1; x < band->width - 1; ++x) {
      next[x] = (up[x] + down[x] + here[x - 1] + here[x + 1]) / 4;
      if (fabs(next[x] - here[x]) > largest) largest = fabs(next[x] - here[x]);
    }
  }
  double* old = band->now;
  band->now = band->next;
  band->next = old;
  return largest;
}

/* Both solvers return how many steps they took. */
static int solve_in_parallel(Band* band, int rank, int ranks) {
  const int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL;
  for (int steps = 1;; ++steps) {
    exchange_halos(band, above, below, MPI_COMM_WORLD);
    double residual = relax(band);
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (residual < tolerance) return steps;
  }
}

static int solve_alone(Band* plate) {
  int steps = 1;
  while (relax(plate) >= tolerance) ++steps;
  return steps;
}

/* Returns the whole plate, without its top and bottom edges, on rank 0. */
static double* gather_plate(const Band* band, int side, int rank, int ranks) {
  int* counts = allocate(ranks, sizeof(int));
  int* starts = allocate(ranks, sizeof(int));
  for (int other = 0; other < ranks; ++other) {
    starts[other] = first_row(side, other, ranks) * band->width;
    counts[other] = first_row(side, other + 1, ranks) * band->width - starts[other];
  }
  double* cells = rank == 0 ? allocate((size_t)side * band->width, sizeof(double)) : NULL;
  MPI_Gatherv(row(band, 1), counts[rank], MPI_DOUBLE, cells, counts, starts, MPI_DOUBLE, 0, MPI_COMM_WORLD);
  free(counts);
  free(starts);
  return cells;
}

/* Both do the same arithmetic on each cell, so they must agree exactly. */
static int matches_serial_result(const double* cells, int side, int steps) {
  Band plate = make_band(side, 0, 1);
  int matches = solve_alone(&plate) == steps;
  for (int cell = 0; cell < side * plate.width; ++cell) matches &= cells[cell] == row(&plate, 1)[cell];
  free_band(&plate);
  return matches;
}

int main(int argc, char** argv) {
  int rank, ranks;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  char* rest = "";
  const long given = argc > 1 ? strtol(argv[1], &rest, 10) : 96;
  if (*rest || given < ranks || given > 10000) {
    if (rank == 0) fprintf(stderr, "usage: heat [ROWS], with ROWS from %d (one a rank) to 10000\n", ranks);
    MPI_Finalize();
    return 2;
  }
  const int side = (int)given;

  Band band = make_band(side, rank, ranks);
  const double start = MPI_Wtime();
  const int steps = solve_in_parallel(&band, rank, ranks);
  const double seconds = MPI_Wtime() - start;
  double* cells = gather_plate(&band, side, rank, ranks);

  int right = 1;
  if (rank == 0) {
    printf("A %d x %d plate on %d ranks settled after %d steps in %.3f s; its centre is at %.2f degrees.\n",
           side, side, ranks, steps, seconds, cells[side / 2 * band.width + band.width / 2]);
    right = matches_serial_result(cells, side, steps);
    puts(right ? "The result matches the serial solver's exactly."
               : "The result DIFFERS from the serial solver's.");
  }
  free(cells);
  free_band(&band);
  MPI_Finalize();
  return right ? 0 : 1;
}
