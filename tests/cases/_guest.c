/* Programs that depend on the library's being a good guest in their process. */
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scenarios.h"

enum { LONGEST = 100000 };

static void work_on(MPI_Comm parent) {
  MPI_Comm comm, half;
  MPI_Datatype strided;
  MPI_Request requests[2];
  int* out = calloc(2 * (size_t)LONGEST, sizeof(int));
  int* in = malloc(LONGEST * sizeof(int));
  REQUIRE(out != NULL && in != NULL);
  MPI_Comm_dup(parent, &comm);
  MPI_Comm_split(parent, rank % 2, 0, &half);
  for (int count = 1; count <= LONGEST; count *= 10) {
    out[2 * count - 2] = count;
    MPI_Type_vector(count, 1, 2, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Irecv(in, count, MPI_INT, (rank + size - 1) % size, 0, comm, &requests[0]);
    MPI_Isend(out, 1, strided, (rank + 1) % size, 0, comm, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    REQUIRE(in[count - 1] == count);
    MPI_Type_free(&strided);
    MPI_Allreduce(MPI_IN_PLACE, in, count, MPI_INT, MPI_SUM, comm);
    MPI_Bcast(in, count, MPI_INT, 0, half);
    REQUIRE(in[count - 1] == size * count);
    MPI_Barrier(comm);
  }
  MPI_Comm_free(&half);
  MPI_Comm_free(&comm);
  free(in);
  free(out);
}

static void world(void) { work_on(MPI_COMM_WORLD); }

static void sessions(void) {
  for (int round = 0; round < 2; ++round) {
    MPI_Session session;
    MPI_Comm comm = open_session(&session);
    work_on(comm);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
  }
}

/* The last rank is late, and nobody may have left the barrier before it came. */
static void barriers(void) {
  for (int round = 0; round < 3; ++round) {
    if (rank == size - 1) usleep(20000);
    double arrived = MPI_Wtime();
    MPI_Barrier(MPI_COMM_WORLD);
    const double left = MPI_Wtime();
    MPI_Allreduce(MPI_IN_PLACE, &arrived, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    REQUIRE(left >= arrived);
  }
}

static void forks(void) {
  world();
  int status = 0;
  if (fork() == 0) exit(3);
  REQUIRE(wait(&status) > 0 && WEXITSTATUS(status) == 3);
  REQUIRE(system("true") == 0);  // NOLINT(cert-env33-c): programs do this.
  world();
}

static void fills_memory(void) {
  const struct rlimit limit = {64 << 20, 64 << 20};
  REQUIRE(setrlimit(RLIMIT_DATA, &limit) == 0);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Request request;
  int error = MPI_SUCCESS;
  while (error == MPI_SUCCESS) error = MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  for (size_t bytes = 1024; bytes > 0; bytes -= 8)
    while (malloc(bytes) != NULL) continue;  // NOLINT(clang-analyzer-unix.Malloc): that is the point.
  MPI_Comm comm;
  for (error = MPI_SUCCESS; error == MPI_SUCCESS;) error = MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  REQUIRE(error == MPI_ERR_NO_MEM);
  MPI_Abort(MPI_COMM_WORLD, 42);
}

static void waits_for_itself(void) {
  MPI_Send(NULL, 0, MPI_INT, rank, 8, MPI_COMM_WORLD);
  MPI_Recv(NULL, 0, MPI_INT, rank, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Sleeps for longer than it takes to declare a deadlock. */
static void* dawdle(void* sends) {
  sleep(3);
  if (sends != NULL) MPI_Send(NULL, 0, MPI_INT, rank, 9, MPI_COMM_WORLD);
  return NULL;
}

static void waits_for_a_thread(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, dawdle, &thread);
  MPI_Recv(NULL, 0, MPI_INT, rank, 9, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  pthread_join(thread, NULL);
}

static void waits_for_a_thread_in_vain(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, dawdle, NULL);
  waits_for_itself();
}

static void aborts(void) { MPI_Abort(MPI_COMM_WORLD, 7); }

static const struct Scenario scenarios[] = {
    SCENARIO(world, IN_WORLD),
    SCENARIO(sessions, BARE),
    SCENARIO(barriers, IN_WORLD),
    SCENARIO(forks, IN_WORLD),
    SCENARIO(fills_memory, IN_WORLD),
    SCENARIO(waits_for_itself, IN_WORLD),
    SCENARIO(waits_for_a_thread, IN_THREADED_WORLD),
    SCENARIO(waits_for_a_thread_in_vain, IN_THREADED_WORLD),
    SCENARIO(aborts, IN_WORLD),
    {0},
};

int main(int argc, char** argv) { return run_scenario(scenarios, argv[argc - 1]); }
