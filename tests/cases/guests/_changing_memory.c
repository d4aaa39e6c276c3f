/* Long messages from and into buffers whose pages change between sends, while their addresses stay. A stale
 * registration would send old bytes, or receive into pages that the program no longer sees. With the argument
 * "reuse", the buffers stay as they are. */
#define _GNU_SOURCE
#include <malloc.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../expect.h"

enum { COUNT = 1 << 16, BYTES = COUNT * sizeof(int), ROUNDS = 4, REUSES = 10 };

static int rank;

/* The ranks take turns at sending. */
static void exchange(int* buffer) {
  static int turn;
  for (int sender = 0; sender < 2; ++sender) {
    ++turn;
    for (int index = 0; index < COUNT; ++index) buffer[index] = rank == sender ? turn + index : -1;
    if (rank == sender) {
      MPI_Send(buffer, COUNT, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(buffer, COUNT, MPI_INT, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    for (int index = 0; index < COUNT; ++index) EXPECT_EQ(buffer[index], turn + index);
  }
}

static int* map_at(int* place) {
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (place != NULL ? MAP_FIXED : 0);
  return mmap(place, BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
}

static void with_free_and_malloc(int mmap_threshold) {
  mallopt(M_MMAP_THRESHOLD, mmap_threshold);
  mallopt(M_TRIM_THRESHOLD, 0);
  for (int round = 0; round < ROUNDS; ++round) {
    int* buffer = malloc(BYTES);
    exchange(buffer);
    free(buffer);
  }
}

static void with_alloc_mem(void) {
  for (int round = 0; round < ROUNDS; ++round) {
    int* buffer;
    MPI_Alloc_mem((MPI_Aint)8 * BYTES, MPI_INFO_NULL, &buffer);
    exchange(buffer);
    MPI_Free_mem(buffer);
  }
}

/* The child keeps the old pages while its parent writes. */
static void with_fork(int* buffer) {
  int ends[2];
  EXPECT_EQ(pipe(ends), 0);
  const pid_t child = fork();
  if (child == 0) {
    char end;
    _exit((int)read(ends[0], &end, 1));
  }
  exchange(buffer);
  EXPECT_EQ(write(ends[1], "", 1), 1);
  waitpid(child, NULL, 0);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int* buffer = map_at(NULL);
  if (argc > 1 && strcmp(argv[1], "reuse") == 0) {
    for (int round = 0; round < REUSES; ++round) exchange(buffer);
  } else {
    exchange(buffer);
    munmap(buffer, BYTES);
    exchange(map_at(buffer));
    madvise(buffer, BYTES, MADV_DONTNEED);
    exchange(buffer);
    with_fork(buffer);
    with_free_and_malloc(BYTES / 2);
    with_free_and_malloc(BYTES * 2);
    with_alloc_mem();
  }
  if (rank == 0) puts("right");
  return MPI_Finalize();
}
