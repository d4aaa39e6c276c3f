/* Ranks make and free windows, files and communicators, and spawn, until one or two are killed at random
 * moments. Spawned children may be killed too, from before MPI_Init on. The argument is the seed. */
#include "_creations.h"
#include "_random_deaths.h"

static int recover(MPI_Comm* comm) {
  MPI_Comm shrunk;
  int size = 0;
  MPIX_Comm_revoke(*comm);
  EXPECT_EQ(MPIX_Comm_shrink(*comm, &shrunk), MPI_SUCCESS);
  MPI_Comm_free(comm);
  *comm = shrunk;
  MPI_Comm_size(*comm, &size);
  return size;
}

/* Each round is a function of the seed, so that all ranks make the same calls. */
static void create_until_failure(MPI_Comm comm, const char* program, unsigned long long seed) {
  char doom[16];
  char* arguments[] = {"child", doom, NULL};
  state = seed;
  for (int code = MPI_SUCCESS; code == MPI_SUCCESS;) {
    enum Creation what = (enum Creation)draw(CREATIONS);
    if (what == SPAWN && seed % 2 == 0) what = CREATED_WINDOW; /* Or spawns would take nearly all the time. */
    snprintf(doom, sizeof doom, "%d", draw(3) == 0 ? draw(20000) : -1);
    code = make(what, comm, program, arguments);
  }
}

/* In a spawned child. A negative moment spares both children; otherwise its parity is the rank that dies. */
static void die_if_doomed(long moment) {
  const char* rank = getenv("PMI_RANK");
  if (moment >= 0 && rank != NULL && strtol(rank, NULL, 10) == moment % 2) die_after(moment);
}

int main(int argc, char** argv) {
  int rank = 0, size = 0;
  MPI_Comm comm;
  if (argc == 3) die_if_doomed(strtol(argv[2], NULL, 10));
  MPI_Init(&argc, &argv);
  serve_parents();
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  EXPECT(argc == 2 && size >= 4);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  int holds = 1;
  MPIX_Comm_agree(comm, &holds);

  const unsigned long long seed = state = strtoull(argv[1], NULL, 10);
  const int first = draw(size), second = draw(size), moment = draw(seed % 2 == 0 ? 20000 : 150000),
            later = draw(5000);
  if (rank == first || rank == second) die_after(rank == first ? moment : moment + later);
  const int survivors = size - 1 - (first != second);
  const int wanted = size * (size - 1) / 2 - first - (first != second ? second : 0);

  for (int attempt = 0; size > survivors; attempt++) {
    create_until_failure(comm, argv[0], seed + 2000ULL * attempt);
    size = recover(&comm);
  }
  int sum = 0;
  EXPECT_EQ(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm), MPI_SUCCESS);
  EXPECT_EQ(sum, wanted);
  EXPECT_EQ(make(CREATED_WINDOW, comm, argv[0], MPI_ARGV_NULL), MPI_SUCCESS);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_free(&comm);
  EXPECT_EQ(MPI_Finalize(), MPI_SUCCESS);
  if (rank == 0) puts("right");
  return 0;
}
