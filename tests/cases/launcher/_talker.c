/* Prints two lines without fflush, one of them before MPI_Init, and ends as its argument says. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  const char* ending = argv[argc - 1];
  int rank;
  puts("early line");
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  printf("late line of rank %d\n", rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1 && strcmp(ending, "crash") == 0) raise(SIGKILL);
  if (rank == 1 && strcmp(ending, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 3);
  if (rank == 1 && strcmp(ending, "deadlock") == 0) MPI_Ssend(&rank, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  while (strcmp(ending, "wait") == 0 && access("go", F_OK) != 0) usleep(10000);
  MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
