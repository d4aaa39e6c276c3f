/* Every rank gets the same bits from a floating-point allreduce, though the sum depends on its
 * order. Getting the same bits again when ranks arrive in another order is this project's policy.
 * ranks: 2 3 5 8 */
#include "../expect.h"

enum { MOST = 100000 };
static double in[MOST], out[MOST], reference[MOST];

int main(void) {
  static const double awkward[] = {1e16, 1.0, -1e16, 0.1, 3e-5, -7.7, 1e15 + 0.5};
  int rank, size;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int i = 0; i < MOST; i++) in[i] = awkward[(rank * (1 + i % 6) + i) % 7];
  in[1] = rank;

  for (int count = 10; count <= MOST; count *= 10)
    for (int blocking = 0; blocking < 2; blocking++)
      for (int round = 0; round < 3; round++) {
        MPI_Request request = MPI_REQUEST_NULL;
        double start = MPI_Wtime();
        while (rank == round % size && MPI_Wtime() < start + 0.002) {
        }
        if (blocking)
          MPI_Allreduce(in, out, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        else
          MPI_Iallreduce(in, out, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        EXPECT(out[1] == size * (size - 1) / 2);
        if (round == 0) {
          memcpy(reference, out, count * sizeof *out);
          MPI_Bcast(reference, count, MPI_DOUBLE, 0, MPI_COMM_WORLD);
        }
        EXPECT(!memcmp(out, reference, count * sizeof *out));
      }
  return MPI_Finalize();
}
