/* Of 200,000 synchronous sends, every other one is cancelled, in a scattered order, and the rest arrive in
 * theirs. A search through the queues for each would take minutes.
 * ranks: 1 2 */
#include "../expect.h"

enum { MANY = 200000, SCATTER = 7919, DATA = 0, GO = 1 };
static int values[MANY];
static MPI_Request sends[MANY];

static void send_and_cancel(int receiver) {
  for (int index = 0; index < MANY; ++index) {
    values[index] = index;
    MPI_Issend(&values[index], 1, MPI_INT, receiver, DATA, MPI_COMM_WORLD, &sends[index]);
  }
  for (long step = 0; step < MANY; step += 2) MPI_Cancel(&sends[step * SCATTER % MANY]);
  for (int index = 0, cancelled = 0; index < MANY; index += 2) {
    MPI_Status status;
    MPI_Wait(&sends[index], &status);
    MPI_Test_cancelled(&status, &cancelled);
    EXPECT(cancelled);
  }
  MPI_Send(NULL, 0, MPI_INT, receiver, GO, MPI_COMM_WORLD);
}

static void receive_the_rest(void) {
  MPI_Recv(NULL, 0, MPI_INT, 0, GO, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int wanted = 1, value = 0; wanted < MANY; wanted += 2) {
    MPI_Recv(&value, 1, MPI_INT, 0, DATA, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_EQ(value, wanted);
  }
}

int main(void) {
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) send_and_cancel(size - 1);
  if (rank == size - 1) receive_the_rest();
  if (rank == 0) MPI_Waitall(MANY, sends, MPI_STATUSES_IGNORE);
  MPI_Finalize();
  return 0;
}
