/* Starting a nonblocking collective never waits for a peer: here each rank starts 90 before the next
 * rank starts any. Their type, operation and communicator may be freed while they are pending.
 * ranks: 1 2 3 5 8
 * seconds: 15 */
#include "../expect.h"

enum { ROUNDS = 30, LONG = 20000 };
static int news[ROUNDS][LONG], sums[ROUNDS];

static void add(void* in, void* inout, int* count, MPI_Datatype* type) {
  for (int i = 0; i < *count; i++) ((int*)inout)[i] += ((int*)in)[i];
}

static void spoil(void* in, void* inout, int* count, MPI_Datatype* type) { EXPECT(!"the wrong operation"); }

int main(void) {
  MPI_Request requests[ROUNDS][3];
  MPI_Comm comm;
  MPI_Datatype type;
  MPI_Op op;
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  MPI_Type_vector(LONG / 2, 1, 2, MPI_INT, &type);
  MPI_Type_commit(&type);
  MPI_Op_create(add, 1, &op);

  if (rank > 0) MPI_Recv(NULL, 0, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int n = 0; n < ROUNDS; n++) {
    for (int i = 0; i < LONG; i++) news[n][i] = (i + n) * 8 + rank;
    sums[n] = n << rank;
    MPI_Ibcast(news[n], 1, type, n % size, comm, &requests[n][0]);
    MPI_Iallreduce(MPI_IN_PLACE, &sums[n], 1, MPI_INT, op, comm, &requests[n][1]);
    MPI_Ibarrier(comm, &requests[n][2]);
  }
  MPI_Type_free(&type);
  MPI_Op_free(&op);
  MPI_Type_contiguous(3, MPI_CHAR, &type); /* These two may reuse the storage of those just freed. */
  MPI_Op_create(spoil, 1, &op);
  if (rank < size - 1) MPI_Send(NULL, 0, MPI_INT, rank + 1, 0, MPI_COMM_WORLD);
  MPI_Comm_free(&comm);

  for (int n = ROUNDS - 1; n >= 0; n--) {
    MPI_Waitall(3, requests[n], MPI_STATUSES_IGNORE);
    for (int i = 0; i < LONG; i++) EXPECT_EQ(news[n][i], (i + n) * 8 + (i % 2 ? rank : n % size));
    EXPECT_EQ(sums[n], n * ((1 << size) - 1));
  }
  MPI_Type_free(&type);
  MPI_Op_free(&op);
  return MPI_Finalize();
}
