/* Checks the services of job.h against MPI. Each rank prints where it is, and rank 0 "right on SIZE". */
#include <tessera/job.h>

#include "../expect.h"

extern const tessera_job_services* job;

enum { BYTES = 1500, MOST_RANKS = 64, MESSAGE = 1 << 22 };
static int rank, size;

static void fill(unsigned char* block, int owner) {
  for (int i = 0; i < BYTES; i++) block[i] = (unsigned char)(i * 7 + owner);
}

static void expect_block(const void* block, int owner) {
  unsigned char expected[BYTES];
  fill(expected, owner);
  EXPECT_EQ(memcmp(block, expected, BYTES), 0);
}

static tessera_locality locate(int process) {
  tessera_locality where;
  job->locate(process, &where);
  return where;
}

static void check_exchanges(int scope) {
  int members[MOST_RANKS], count = 0;
  for (int peer = 0; peer < size; peer++)
    if (scope == TESSERA_SCOPE_JOB ||
        (scope == TESSERA_SCOPE_HOST && locate(peer).host == locate(rank).host) ||
        (scope == TESSERA_SCOPE_LEADERS && locate(peer).local_rank == 0))
      members[count++] = peer;
  const int takes_part = scope != TESSERA_SCOPE_LEADERS || locate(rank).local_rank == 0;

  static unsigned char own[BYTES], all[MOST_RANKS][BYTES];
  const void* shared = NULL;
  fill(own, rank);
  EXPECT_EQ(job->allgather(scope, own, BYTES, takes_part ? all : NULL), MPI_SUCCESS);
  EXPECT_EQ(job->shared_allgather(scope, own, BYTES, &shared), MPI_SUCCESS);
  for (int i = 0; i < count; i++) {
    if (takes_part) expect_block(all[i], members[i]);
    expect_block((const char*)shared + i * BYTES, members[i]);
  }
  EXPECT_EQ(job->shared_broadcast(scope, own, BYTES, &shared), MPI_SUCCESS);
  expect_block(shared, members[0]);
  EXPECT_EQ(job->broadcast(scope, own, BYTES), MPI_SUCCESS);
  expect_block(own, takes_part ? members[0] : rank);
  EXPECT_EQ(job->broadcast(scope, own, 0), MPI_SUCCESS);
  EXPECT_EQ(job->barrier(scope), MPI_SUCCESS);
}

/* The last rank cannot reach the barrier until rank 0, which is in it already, has sent its message. */
static void check_that_a_barrier_waits_and_lets_messages_move(void) {
  static char message[MESSAGE];
  MPI_Request request = MPI_REQUEST_NULL;
  if (rank == 0) MPI_Isend(message, MESSAGE, MPI_CHAR, size - 1, 0, MPI_COMM_WORLD, &request);
  if (rank == size - 1) {
    MPI_Recv(message, MESSAGE, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    fclose(fopen(job->job_name(), "w"));
  }
  job->barrier(TESSERA_SCOPE_JOB);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  EXPECT(fopen(job->job_name(), "r") != NULL);
}

static void check_lookups(void) {
  const int peer = (rank + 1) % size;
  const void* value = NULL;
  size_t bytes = 0;
  int outcome = TESSERA_NOT_YET;
  while (outcome == TESSERA_NOT_YET) outcome = job->try_lookup(peer, "empty", &value, &bytes);
  EXPECT_EQ(outcome, MPI_SUCCESS);
  EXPECT_EQ(job->lookup(peer, "long", &value, &bytes), MPI_SUCCESS);
  EXPECT_EQ(bytes, 70000);
  for (size_t i = 0; i < bytes; i++) EXPECT_EQ(((const unsigned char*)value)[i], (i + peer) % 256);
  EXPECT_EQ(job->lookup(peer, "empty", &value, &bytes), MPI_SUCCESS);
  EXPECT_EQ(bytes, 0);
  EXPECT_EQ(job->lookup(peer, "absent", &value, &bytes), MPI_ERR_NAME);
  EXPECT(job->attribute("no such;attribute\n") == NULL);
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  check_lookups();
  check_that_a_barrier_waits_and_lets_messages_move();
  for (int scope = TESSERA_SCOPE_JOB; scope <= TESSERA_SCOPE_LEADERS; scope++) check_exchanges(scope);
  EXPECT_EQ(job->barrier(-1), MPI_ERR_ARG);

  /* Each rank prints where it takes the next one to be. */
  const int peer = (rank + 1) % size;
  const tessera_locality where = locate(peer);
  printf("rank %d: %s is host %d of %d, place %d, package %d, core %d\n", peer, job->host_name(peer),
         where.host, job->host_count(), where.local_rank, where.package, where.core);
  printf("rank %d: app %d, crowded %d\n", rank, job->appnum(), job->crowded());
  if (rank == 0) printf("right on %d\n", size);
  MPI_Finalize();
  return 0;
}
