/* The second half of the buffer for the first message is out of bounds for the rank that the argument names.
 */
#include <sys/mman.h>

#include "../expect.h"

enum { BYTES = 6 * 65536 };

int main(int argc, char** argv) {
  static char second[BYTES];
  char* first = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int rank;
  MPI_Request request;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int is_at_fault = rank == strtol(argv[1], NULL, 10);
  if (is_at_fault) mprotect(first + BYTES / 2, BYTES / 2, PROT_NONE);
  if (rank == 1) MPI_Irecv(first, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) MPI_Isend(first, BYTES, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  if (is_at_fault || rank == 1) fputs("the transfer succeeded\n", stderr);
  MPI_Bcast(second, BYTES, MPI_BYTE, 0, MPI_COMM_WORLD);
  return MPI_Finalize();
}
