/* Programs for --profile and --trace. */
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../scenarios.h"

static void sums(MPI_Comm comm) {
  int values[10] = {0};
  for (int round = 0; round < 5; ++round) MPI_Allreduce(MPI_IN_PLACE, values, 10, MPI_INT, MPI_SUM, comm);
}

static void late_rank(void) {
  if (rank == 1) usleep(500000);
  sums(MPI_COMM_WORLD);
}

static int broadcast_on_deletion(MPI_Comm comm, int key, void* value, void* extra) {
  (void)comm, (void)key, (void)value, (void)extra;
  return MPI_Bcast(&key, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

static void nested(void) {
  int key;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, broadcast_on_deletion, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_WORLD, key, NULL);
  MPI_Comm_delete_attr(MPI_COMM_WORLD, key);
}

static void* ask_often(void* unused) {
  prctl(PR_SET_NAME, "a\"b\\c\n\xc3\xa9\xff");
  for (int calls = 0, flag; calls < 5000; ++calls) MPI_Initialized(&flag);
  return unused;
}

/* At MPI_THREAD_SINGLE the main thread takes no lock, while the others may still ask this question. */
static void threads(void) {
  pthread_t others[2];
  for (int i = 0; i < 2; ++i) pthread_create(&others[i], NULL, ask_often, NULL);
  for (int calls = 0; calls < 5000; ++calls) MPI_Comm_test_inter(MPI_COMM_WORLD, &(int){0});
  for (int i = 0; i < 2; ++i) pthread_join(others[i], NULL);
}

static long peak_kibibytes(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

static void many_calls(void) {
  const long before = peak_kibibytes();
  for (int calls = 0; calls < 300000; ++calls) MPI_Comm_test_inter(MPI_COMM_WORLD, &(int){0});
  REQUIRE(peak_kibibytes() - before < 4096);
}

static void sessions(void) {
  for (int round = 0; round < 2; ++round) {
    MPI_Session session;
    MPI_Comm comm = open_session(&session);
    sums(comm);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
  }
}

static void aborts(void) {
  sums(MPI_COMM_WORLD);
  if (rank == 1) MPI_Abort(MPI_COMM_WORLD, 7);
  MPI_Barrier(MPI_COMM_WORLD);
}

static void deadlocks(void) {
  sums(MPI_COMM_WORLD);
  MPI_Recv(NULL, 0, MPI_INT, rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void forks(void) {
  sums(MPI_COMM_WORLD);
  if (fork() == 0) exit(0);
  wait(NULL);
}

static void finalize(void) { MPI_Finalize(); }

static void finalizes_at_exit(void) {
  atexit(finalize);
  MPI_Init(NULL, NULL);
  sums(MPI_COMM_WORLD);
}

static const struct Scenario scenarios[] = {
    SCENARIO(late_rank, IN_WORLD),     SCENARIO(nested, IN_THREADED_WORLD),
    SCENARIO(threads, IN_WORLD),       SCENARIO(many_calls, IN_WORLD),
    SCENARIO(sessions, BARE),          SCENARIO(aborts, IN_WORLD),
    SCENARIO(deadlocks, IN_WORLD),     SCENARIO(forks, IN_WORLD),
    SCENARIO(finalizes_at_exit, BARE), {0},
};

int main(int argc, char** argv) { return run_scenario(scenarios, argv[argc - 1]); }
