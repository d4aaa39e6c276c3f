/* Rank 1 dies in the middle of a stream of long messages from rank 0, while rank 2 waits for it. */
#include <mpi-ext.h>
#include <signal.h>

#include "../expect.h"

enum { LONG = 1 << 18 };
static int data[LONG];

int main(void) {
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Group failed, everyone;
  int rank, code = MPI_SUCCESS, class, count, who;
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
  MPI_Comm_rank(world, &rank);
  MPI_Barrier(world);
  if (rank == 1) {
    for (int i = 0; i < 3; i++) MPI_Recv(data, LONG, MPI_INT, 0, 0, world, MPI_STATUS_IGNORE);
    raise(SIGKILL);
  }
  for (int i = 0; rank == 0 && i < 4 && code == MPI_SUCCESS; i++)
    code = MPI_Ssend(data, LONG, MPI_INT, 1, 0, world);
  if (rank == 2) code = MPI_Recv(data, 1, MPI_INT, 1, 0, world, MPI_STATUS_IGNORE);
  MPI_Error_class(code, &class);
  EXPECT_EQ(class, MPIX_ERR_PROC_FAILED);

  MPIX_Comm_get_failed(world, &failed);
  MPI_Group_size(failed, &count);
  EXPECT_EQ(count, 1);
  MPI_Comm_group(world, &everyone);
  MPI_Group_translate_ranks(failed, 1, (int[]){0}, everyone, &who);
  EXPECT_EQ(who, 1);
  EXPECT_EQ(
      MPI_Sendrecv(&rank, 1, MPI_INT, 2 - rank, 1, &who, 1, MPI_INT, 2 - rank, 1, world, MPI_STATUS_IGNORE),
      MPI_SUCCESS);
  EXPECT_EQ(who, 2 - rank);
  EXPECT_EQ(MPI_Finalize(), MPI_SUCCESS);
  printf("finished %d\n", rank);
  return 0;
}
