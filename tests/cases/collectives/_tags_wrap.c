/* A collective outlasts the 2^21 - 1 next ones of its kind, after which tags repeat. */
#include <mpi.h>

#include <mpi-ext.h>

#include "../expect.h"

enum { CALLS_PER_WRAP = 1 << 21 };

static int rank;

/* Ranks may start persistent collectives in different orders. */
static void persistent(MPI_Comm comm) {
  int one = 1, hundred = 100, small = 0, large = 0;
  MPI_Request requests[2], passing;
  MPI_Allreduce_init(&one, &small, 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &requests[0]);
  for (int made = 1; made < CALLS_PER_WRAP; made++) {
    MPI_Barrier_init(comm, MPI_INFO_NULL, &passing);
    MPI_Request_free(&passing);
  }
  MPI_Allreduce_init(&hundred, &large, 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, &requests[1]);
  MPI_Start(&requests[rank]);
  MPI_Start(&requests[1 - rank]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  EXPECT_EQ(small, 2);
  EXPECT_EQ(large, 200);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

/* The first sum stays pending, since broadcasts of nothing complete without polling it. */
static void nonblocking(MPI_Comm comm) {
  enum { LONG = 1 << 18 };
  static int first[LONG], second[LONG];
  MPI_Request requests[2], passing;
  for (int i = 0; i < LONG; i++) first[i] = 1, second[i] = 100;
  MPI_Iallreduce(MPI_IN_PLACE, first, LONG, MPI_INT, MPI_SUM, comm, &requests[0]);
  for (int made = 1; made < CALLS_PER_WRAP; made++) {
    MPI_Ibcast(NULL, 0, MPI_INT, 1, comm, &passing);
    MPI_Wait(&passing, MPI_STATUS_IGNORE);
  }
  MPI_Iallreduce(MPI_IN_PLACE, second, LONG, MPI_INT, MPI_SUM, comm, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  for (int i = 0; i < LONG; i++) EXPECT(first[i] == 2 && second[i] == 200);
}

static void revocation_reaches_later_calls(MPI_Comm comm) {
  MPI_Request request;
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    MPIX_Comm_revoke(comm);
  } else {
    MPI_Ibarrier(comm, &request);
    EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
  }
}

int main(void) {
  MPI_Comm comm;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  persistent(comm);
  persistent(comm);
  nonblocking(comm);
  revocation_reaches_later_calls(comm);
  MPI_Comm_free(&comm);
  return MPI_Finalize();
}
