/* Operations on MPI_PROC_NULL complete at once, persistent ones at every start. A receive leaves its
 * buffer alone and reports source MPI_PROC_NULL, tag MPI_ANY_TAG and count 0.
 * ranks: 1
 * seconds: 10 */
#include "../expect.h"

static int value = 9;

static void expect_null(MPI_Status* status) {
  int count;
  MPI_Get_count(status, MPI_INT, &count);
  EXPECT_EQ(status->MPI_SOURCE, MPI_PROC_NULL);
  EXPECT_EQ(status->MPI_TAG, MPI_ANY_TAG);
  EXPECT(count == 0 && value == 9);
  memset(status, 0x55, sizeof *status);
}

int main(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  int sent = 1;
  MPI_Init(NULL, NULL);
  MPI_Irecv(&value, 1, MPI_INT, MPI_PROC_NULL, 3, MPI_COMM_WORLD, &requests[0]);
  MPI_Wait(&requests[0], &statuses[0]);
  expect_null(&statuses[0]);
  MPI_Isendrecv(&sent, 1, MPI_INT, MPI_PROC_NULL, 3, &value, 1, MPI_INT, MPI_PROC_NULL, 3, MPI_COMM_WORLD,
                &requests[0]);
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

  MPI_Recv_init(&value, 1, MPI_INT, MPI_PROC_NULL, 3, MPI_COMM_WORLD, &requests[0]);
  MPI_Ssend_init(&sent, 1, MPI_INT, MPI_PROC_NULL, 3, MPI_COMM_WORLD, &requests[1]);
  for (int round = 0; round < 3; round++) {
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, statuses);
    expect_null(&statuses[0]);
    EXPECT(requests[0] != MPI_REQUEST_NULL && requests[1] != MPI_REQUEST_NULL);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
  return MPI_Finalize();
}
