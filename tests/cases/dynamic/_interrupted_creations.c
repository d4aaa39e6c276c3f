/* Two ranks. With "revoke", rank 1 revokes in place of joining each creation in turn. With a number, it dies
 * while it waits in that creation. With "repeat", nothing goes wrong, and nothing may pile up. */
#include <malloc.h>
#include <sys/time.h>
#include <unistd.h>

#include "_creations.h"

static int rank;

static void revoke_each(const char* program) {
  for (int what = 0; what < CREATIONS; what++) {
    MPI_Comm comm, spare;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_dup(comm, &spare); /* So that the creation needs no round on `comm` for its context. */
    MPI_Comm_free(&spare);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
      usleep(30000);
      MPIX_Comm_revoke(comm);
    } else {
      EXPECT_EQ(make(what, comm, program, MPI_ARGV_NULL), MPIX_ERR_REVOKED);
    }
    MPI_Comm_free(&comm);
  }
}

static void die_in(enum Creation what, const char* program) {
  MPI_Comm spare;
  MPI_Comm_dup(MPI_COMM_WORLD, &spare);
  MPI_Comm_free(&spare);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 50000}}, NULL);
  if (rank == 0) usleep(200000);
  EXPECT_EQ(make(what, MPI_COMM_WORLD, program, MPI_ARGV_NULL), MPIX_ERR_PROC_FAILED);
}

static size_t heap_after(int rounds, const char* program) {
  for (int round = 0; round < rounds; round++) {
    MPI_Comm comm, shrunk;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    EXPECT_EQ(make(ALLOCATED_WINDOW, comm, program, MPI_ARGV_NULL), MPI_SUCCESS);
    if (round % 200 == 0) EXPECT_EQ(make(SPAWN, comm, program, MPI_ARGV_NULL), MPI_SUCCESS);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) MPIX_Comm_revoke(comm);
    EXPECT_EQ(MPIX_Comm_shrink(comm, &shrunk), MPI_SUCCESS);
    MPI_Comm_free(&shrunk);
    MPI_Comm_free(&comm);
  }
  return mallinfo2().uordblks;
}

static void repeat(const char* program) {
  const size_t settled = heap_after(1024, program);
  const int lowest_free = dup(0);
  close(lowest_free);
  EXPECT(heap_after(4096, program) < settled + 50000);
  EXPECT(dup(0) <= lowest_free + 4);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  serve_parents();
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  EXPECT(argc == 2);
  if (strcmp(argv[1], "revoke") == 0) {
    revoke_each(argv[0]);
  } else if (strcmp(argv[1], "repeat") == 0) {
    repeat(argv[0]);
  } else {
    die_in((enum Creation)strtol(argv[1], NULL, 10), argv[0]);
  }
  EXPECT_EQ(MPI_Finalize(), MPI_SUCCESS);
  if (rank == 0) puts("right");
  return 0;
}
