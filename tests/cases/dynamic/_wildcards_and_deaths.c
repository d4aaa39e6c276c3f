/* Rank 2 sends one message and dies. See wildcards_and_deaths.sh. */
#include <mpi.h>

#include <mpi-ext.h>
#include <signal.h>

#include "../expect.h"

static void as_receiver(MPI_Comm comm) {
  int values[2] = {0, 0};
  int index = -1, count = 0;
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Irecv(&values[0], 1, MPI_INT, MPI_ANY_SOURCE, 1, comm, &requests[0]);
  MPI_Irecv(&values[1], 1, MPI_INT, 1, 2, comm, &requests[1]);
  EXPECT_EQ(MPI_Wait(&requests[0], MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
  EXPECT_EQ(MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
  EXPECT_EQ(index, 0);
  EXPECT_EQ(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
  EXPECT_EQ(statuses[0].MPI_ERROR, MPIX_ERR_PROC_FAILED_PENDING);
  EXPECT_EQ(statuses[1].MPI_ERROR, MPI_ERR_PENDING);
  EXPECT_EQ(MPI_Recv(&count, 1, MPI_INT, MPI_ANY_SOURCE, 3, comm, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
  EXPECT_EQ(MPI_Probe(MPI_ANY_SOURCE, 3, comm, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);

  EXPECT_EQ(MPI_Recv(&count, 1, MPI_INT, 2, 0, comm, MPI_STATUS_IGNORE), MPI_SUCCESS);
  EXPECT_EQ(count, 42);
  EXPECT_EQ(MPI_Recv(&count, 1, MPI_INT, 2, 0, comm, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
  EXPECT_EQ(MPI_Send(&count, 1, MPI_INT, 2, 0, comm), MPIX_ERR_PROC_FAILED);

  MPI_Group dead;
  MPIX_Comm_failure_ack(comm);
  MPIX_Comm_failure_get_acked(comm, &dead);
  MPI_Group_size(dead, &count);
  EXPECT_EQ(count, 1);
  MPI_Group_free(&dead);
  EXPECT_EQ(MPI_Send(NULL, 0, MPI_INT, 1, 0, comm), MPI_SUCCESS);
  EXPECT_EQ(MPI_Waitall(2, requests, statuses), MPI_SUCCESS);
  EXPECT(values[0] == 1 && values[1] == 2);
}

int main(void) {
  MPI_Comm comm = MPI_COMM_WORLD, half, link, shrunk;
  MPI_Request request;
  int rank = 0, flag = 1, size = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_split(comm, rank > 0, 0, &half);
  MPI_Intercomm_create(half, 0, comm, rank == 0, 0, &link);
  if (rank == 2) MPI_Send(&(int){42}, 1, MPI_INT, 0, 0, comm);
  MPIX_Comm_agree(comm, &flag);
  if (rank == 2) raise(SIGKILL);

  if (rank == 0) as_receiver(comm);
  if (rank == 1) {
    EXPECT_EQ(MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE), MPI_SUCCESS);
    for (int tag = 1; tag <= 2; tag++) MPI_Send(&tag, 1, MPI_INT, 0, tag, comm);
  }

  flag = 4 + rank;
  MPIX_Comm_iagree(link, &flag, &request);
  EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
  EXPECT_EQ(flag, 5 - rank);
  MPIX_Comm_revoke(comm);
  EXPECT_EQ(MPI_Barrier(comm), MPIX_ERR_REVOKED);
  MPIX_Comm_ishrink(link, &shrunk, &request);
  EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
  MPI_Comm_remote_size(shrunk, &size);
  EXPECT_EQ(size, 1);
  EXPECT_EQ(MPI_Allreduce(&rank, &flag, 1, MPI_INT, MPI_SUM, shrunk), MPI_SUCCESS);
  EXPECT_EQ(flag, 1 - rank);
  EXPECT_EQ(MPI_Finalize(), MPI_SUCCESS);
  printf("finished %d\n", rank);
  return 0;
}
