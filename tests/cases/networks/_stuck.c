/* After some talk, every rank waits for a message that nobody sends. */
#include <mpi.h>

int main(int argc, char** argv) {
  static char message[1 << 20];
  MPI_Init(&argc, &argv);
  MPI_Bcast(message, sizeof message, MPI_CHAR, 0, MPI_COMM_WORLD);
  MPI_Recv(message, 1, MPI_CHAR, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
