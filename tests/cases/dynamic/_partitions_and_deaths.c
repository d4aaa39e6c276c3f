/* Rank 1 sends one of two partitions and dies. See partitions_and_deaths.sh. */
#include <mpi.h>

#include <mpi-ext.h>
#include <signal.h>

#include "../expect.h"

enum { half_sent, never_matched, to_the_dead };

static int outcome_of_polling(MPI_Request request, int partition) {
  int arrived = 0, outcome = MPI_SUCCESS;
  while (outcome == MPI_SUCCESS && !arrived) outcome = MPI_Parrived(request, partition, &arrived);
  return outcome;
}

static void send_half_and_die(MPI_Comm comm) {
  const int values[2] = {7, 8};
  MPI_Request request;
  MPI_Psend_init(values, 2, 1, MPI_INT, 0, half_sent, comm, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  MPI_Pready(0, request);
  MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE);
  raise(SIGKILL);
}

int main(void) {
  MPI_Comm comm = MPI_COMM_WORLD;
  MPI_Request requests[3];
  int rank = 0, values[3][2] = {{0}};
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Comm_rank(comm, &rank);
  if (rank == 1) send_half_and_die(comm);

  for (int tag = half_sent; tag <= never_matched; tag++)
    MPI_Precv_init(values[tag], 2, 1, MPI_INT, 1, tag, comm, MPI_INFO_NULL, &requests[tag]);
  MPI_Psend_init(values[to_the_dead], 2, 1, MPI_INT, 1, 0, comm, MPI_INFO_NULL, &requests[to_the_dead]);
  for (int round = 0; round < 2; round++) {
    EXPECT_EQ(MPI_Startall(3, requests), MPI_SUCCESS);
    if (round == 0) {
      EXPECT_EQ(outcome_of_polling(requests[half_sent], 0), MPI_SUCCESS);
      EXPECT_EQ(values[half_sent][0], 7);
      MPI_Send(NULL, 0, MPI_INT, 1, 0, comm);
    }
    EXPECT_EQ(outcome_of_polling(requests[half_sent], 1), MPIX_ERR_PROC_FAILED);
    EXPECT_EQ(outcome_of_polling(requests[never_matched], 0), MPIX_ERR_PROC_FAILED);
    EXPECT_EQ(MPI_Pready_range(0, 1, requests[to_the_dead]), MPI_SUCCESS);
    for (int place = 0; place < 3; place++)
      EXPECT_EQ(MPI_Wait(&requests[place], MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
  }
  for (int place = 0; place < 3; place++) MPI_Request_free(&requests[place]);
  EXPECT_EQ(MPI_Finalize(), MPI_SUCCESS);
  puts("finished");
  return 0;
}
