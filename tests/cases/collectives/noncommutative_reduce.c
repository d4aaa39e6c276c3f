/* An operation that does not commute is applied in ascending rank order, for every root and size.
 * Here it joins strings of digits, so that ranks 0, 1 and 2 give 123.
 * ranks: 1 2 3 5 8 */
#include "../expect.h"

enum { MOST = 40000 };
static int in[MOST], out[MOST];

static int joined(int left, int right) {
  for (int rest = right; rest > 0; rest /= 10) left *= 10;
  return left + right;
}

static void join(void* left, void* right, int* count, MPI_Datatype* type) {
  EXPECT(*type == MPI_INT);
  for (int i = 0; i < *count; i++) ((int*)right)[i] = joined(((int*)left)[i], ((int*)right)[i]);
}

int main(void) {
  MPI_Comm world = MPI_COMM_WORLD;
  MPI_Op op;
  int rank, size, wanted[9] = {0};
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &size);
  MPI_Op_create(join, 0, &op);
  for (int i = 0; i < MOST; i++) in[i] = 1 + (i + rank) % 9;
  for (int i = 0; i < 9; i++)
    for (int r = 0; r < size; r++) wanted[i] = 10 * wanted[i] + 1 + (i + r) % 9;

  for (int count = 1; count <= MOST; count *= 200)
    for (int root = 0; root <= size; root++)
      for (int blocking = 0; blocking < 2; blocking++) {
        MPI_Request request = MPI_REQUEST_NULL;
        int to_all = root == size;
        memset(out, 0, sizeof out);
        if (to_all && blocking)
          MPI_Allreduce(in, out, count, MPI_INT, op, world);
        else if (to_all)
          MPI_Iallreduce(in, out, count, MPI_INT, op, world, &request);
        else if (blocking)
          MPI_Reduce(in, out, count, MPI_INT, op, root, world);
        else
          MPI_Ireduce(in, out, count, MPI_INT, op, root, world, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        for (int i = 0; (to_all || rank == root) && i < count; i++) EXPECT_EQ(out[i], wanted[i % 9]);
      }
  MPI_Op_free(&op);
  return MPI_Finalize();
}
