/* Each rank waits for the one before it. Rank 0 dies, so rank 1 revokes to free the rest. */
#include <mpi-ext.h>
#include <signal.h>

#include "../expect.h"

int main(void) {
  MPI_Comm comm, shrunk;
  int rank, new_rank, value, acknowledged;
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_rank(comm, &rank);
  MPIX_Comm_agree(comm, &(int){1});
  if (rank == 0) raise(SIGKILL);
  int code = MPI_Recv(&value, 1, MPI_INT, rank - 1, 0, comm, MPI_STATUS_IGNORE);
  EXPECT_EQ(class_of(code), rank == 1 ? MPIX_ERR_PROC_FAILED : MPIX_ERR_REVOKED);
  if (rank == 1) MPIX_Comm_revoke(comm);
  MPIX_Comm_is_revoked(comm, &value);
  EXPECT(value);

  value = 0xff & ~(1 << rank);
  EXPECT_EQ(class_of(MPIX_Comm_agree(comm, &value)), MPIX_ERR_PROC_FAILED);
  EXPECT_EQ(value, 0xf1);
  MPIX_Comm_ack_failed(comm, 4, &acknowledged);
  EXPECT_EQ(acknowledged, 1);
  EXPECT_EQ(MPIX_Comm_agree(comm, &value), MPI_SUCCESS);

  EXPECT_EQ(MPIX_Comm_shrink(comm, &shrunk), MPI_SUCCESS);
  MPI_Comm_rank(shrunk, &new_rank);
  EXPECT_EQ(new_rank, rank - 1);
  EXPECT_EQ(MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, shrunk), MPI_SUCCESS);
  EXPECT_EQ(value, 6);
  MPI_Comm_free(&shrunk);
  MPI_Comm_free(&comm);
  EXPECT_EQ(MPI_Finalize(), MPI_SUCCESS);
  printf("finished %d\n", rank);
  return 0;
}
