/* Timed MPI-IO on interleaved data, in standard C, so that one source builds with every MPI's mpicc.
 *
 * usage: io FILE [MEBIBYTES_PER_RANK [WORKLOAD...]]      prints "WORKLOAD MEBIBYTES_PER_SECOND" for each
 *
 * A workload is named {write,read}_{collective,independent}_{8B,256B,4KiB,1MiB}: the ranks own blocks of that
 * size in turn. Each figure is the best of several rounds on a file in the page cache; nothing is flushed.
 * Every value that was written or read is checked: a wrong one aborts the job.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MIB = 1024 * 1024, MOST_ROUNDS = 15 };
static const double enough_seconds = 1;

static const struct {
  const char* name;
  int words;
} blocks[] = {{"8B", 1}, {"256B", 32}, {"4KiB", 512}, {"1MiB", MIB / 8}};

static int rank, size, words;
static int64_t* data;

static int64_t index_in_file(int word, int block) {
  return ((int64_t)(word / block) * size + rank) * block + word % block;
}

static void check(int block) {
  for (int word = 0; word < words; ++word) {
    if (data[word] == index_in_file(word, block)) continue;
    fprintf(stderr, "rank %d has a wrong value at %d\n", rank, word);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

static void interleave(MPI_File file, int block) {
  MPI_Datatype own, tile;
  MPI_Type_contiguous(block, MPI_INT64_T, &own);
  MPI_Type_create_resized(own, 0, (MPI_Aint)8 * block * size, &tile);
  MPI_Type_commit(&tile);
  MPI_File_set_view(file, (MPI_Offset)8 * block * rank, MPI_INT64_T, tile, "native", MPI_INFO_NULL);
  MPI_Type_free(&own);
  MPI_Type_free(&tile);
}

/* Returns the seconds of the slowest rank. */
static double time_access(MPI_File file, int writes, int collective) {
  MPI_Barrier(MPI_COMM_WORLD);
  double seconds = -MPI_Wtime();
  if (writes && collective) MPI_File_write_at_all(file, 0, data, words, MPI_INT64_T, MPI_STATUS_IGNORE);
  if (writes && !collective) MPI_File_write_at(file, 0, data, words, MPI_INT64_T, MPI_STATUS_IGNORE);
  if (!writes && collective) MPI_File_read_at_all(file, 0, data, words, MPI_INT64_T, MPI_STATUS_IGNORE);
  if (!writes && !collective) MPI_File_read_at(file, 0, data, words, MPI_INT64_T, MPI_STATUS_IGNORE);
  seconds += MPI_Wtime();
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

static double best_seconds(const char* path, int block, int writes, int collective) {
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, path,
                MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                &file);
  interleave(file, block);
  for (int word = 0; word < words; ++word) data[word] = index_in_file(word, block);
  if (!writes) time_access(file, 1, 1);

  double best = 1e9, spent = 0;
  for (int round = 0; round < MOST_ROUNDS && spent < enough_seconds; ++round) {
    if (!writes) memset(data, 0, 8 * (size_t)words);
    const double seconds = time_access(file, writes, collective);
    if (!writes) check(block);
    if (seconds < best) best = seconds;
    spent += seconds;
  }
  if (writes) {
    memset(data, 0, 8 * (size_t)words);
    time_access(file, 0, 1);
    check(block);
  }
  MPI_File_close(&file);
  MPI_Barrier(MPI_COMM_WORLD);
  return best;
}

static int is_wanted(const char* name, int count, char** names) {
  for (int index = 0; index < count; ++index)
    if (strcmp(names[index], name) == 0) return 1;
  return count <= 0;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  const long mebibytes = argc > 2 ? strtol(argv[2], NULL, 10) : 16;
  if (mebibytes >= 1 && mebibytes <= 8192) data = malloc((size_t)mebibytes * MIB);
  if (argc < 2 || data == NULL) {
    fprintf(stderr, "usage: io FILE [MEBIBYTES_PER_RANK [WORKLOAD...]], with a size that memory can hold\n");
    MPI_Abort(MPI_COMM_WORLD, 2);
    return 2;
  }
  words = (int)mebibytes * (MIB / 8);

  for (int writes = 1; writes >= 0; --writes) {
    for (int collective = 1; collective >= 0; --collective) {
      for (size_t block = 0; block < sizeof blocks / sizeof *blocks; ++block) {
        char name[64];
        snprintf(name, sizeof name, "%s_%s_%s", writes ? "write" : "read",
                 collective ? "collective" : "independent", blocks[block].name);
        if (!is_wanted(name, argc - 3, argv + 3)) continue;
        const double seconds = best_seconds(argv[1], blocks[block].words, writes, collective);
        if (rank == 0) printf("%s %.0f\n", name, (double)mebibytes * size / seconds);
      }
    }
  }
  free(data);
  return MPI_Finalize();
}
