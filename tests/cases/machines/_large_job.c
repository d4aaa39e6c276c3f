/* Uses what takes other algorithms in a large job: splits, hierarchies, credit, revocation and agreement. */
#include <mpi-ext.h>
#include <signal.h>

#include "../expect.h"

static int rank;
static int size;

static int sum_over(MPI_Comm comm, int value) {
  int sum = 0;
  MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, comm);
  return sum;
}

static int by_column(int of) { return of % 7; }
static int all_but_some(int of) { return of % 50 == 3 ? MPI_UNDEFINED : 0; }
static int scrambled(int of) { return of * of % 11; }
static int descending(int of) { return -of; }

static void split(int (*colour_of)(int), int (*key_of)(int)) {
  MPI_Comm part;
  MPI_Comm_split(MPI_COMM_WORLD, colour_of(rank), key_of(rank), &part);
  EXPECT_EQ(part == MPI_COMM_NULL, colour_of(rank) == MPI_UNDEFINED);
  if (part == MPI_COMM_NULL) return;
  int before = 0, total = 0, place = -1;
  for (int other = 0; other < size; other++) {
    if (colour_of(other) != colour_of(rank)) continue;
    total += other;
    before += key_of(other) < key_of(rank) || (key_of(other) == key_of(rank) && other < rank);
  }
  MPI_Comm_rank(part, &place);
  EXPECT_EQ(place, before);
  EXPECT_EQ(sum_over(part, rank), total);
  MPI_Comm_free(&part);
}

/* Each message is above a sender's first credit, and yet no send waits for its receive. */
static void send_before_receiving(void) {
  static char sent[2000], received[2000];
  for (int turn = 0; turn < 5; turn++)
    MPI_Send(sent, sizeof sent, MPI_CHAR, (rank + 1) % size, 0, MPI_COMM_WORLD);
  for (int turn = 0; turn < 5; turn++)
    MPI_Recv(received, sizeof received, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Two ranks at the top of the tree die. Only the last rank revokes, and all others wait until they hear of
 * it. */
static void recover(void) {
  MPI_Comm comm, survivors;
  int token = 0, flag = rank == size - 2 ? 5 : 7;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  MPIX_Comm_agree(comm, &token);
  if (rank == 0 || rank == 2) raise(SIGKILL);
  if (rank == size - 1) {
    EXPECT(MPI_Recv(&token, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE) != MPI_SUCCESS);
    MPIX_Comm_revoke(comm);
  } else {
    EXPECT_EQ(MPI_Recv(&token, 1, MPI_INT, size - 1, 0, comm, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
  }
  MPIX_Comm_shrink(comm, &survivors);
  EXPECT_EQ(MPIX_Comm_agree(survivors, &flag), MPI_SUCCESS);
  EXPECT_EQ(flag, 5);
  EXPECT_EQ(sum_over(survivors, 1), size - 2);
}

int main(int argc, char** argv) {
  MPI_Comm host;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  EXPECT_EQ(sum_over(MPI_COMM_WORLD, 1), size);
  split(by_column, descending);
  split(all_but_some, scrambled);
  split(scrambled, by_column);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  const int on_host = sum_over(host, 1);
  send_before_receiving();
  if (argc > 1) recover();
  if (rank == 1) printf("%d on a host\n", on_host);
  return MPI_Finalize();
}
