/* An over-long message gives MPI_ERR_TRUNCATE at every size. Writing nothing past the buffer (as the
 * standard advises) and delivering the next message intact are this project's policy.
 * ranks: 2
 * seconds: 10 */
#include "../expect.h"

static int data[200000];

int main(void) {
  int rank, next, class;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (int length = 2; length <= 200000; length *= 10) {
    for (int i = 0; i < length; i++) data[i] = rank ? -1 : i;
    if (rank == 0) {
      MPI_Send(data, length, MPI_INT, 1, 0, MPI_COMM_WORLD);
      MPI_Send(&length, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
      continue;
    }
    MPI_Error_class(MPI_Recv(data, length / 2, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE), &class);
    EXPECT_EQ(class, MPI_ERR_TRUNCATE);
    for (int i = length / 2; i < length; i++) EXPECT_EQ(data[i], -1);
    EXPECT_EQ(MPI_Recv(&next, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE), MPI_SUCCESS);
    EXPECT_EQ(next, length);
  }
  return MPI_Finalize();
}
