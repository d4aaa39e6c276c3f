/* ending WHO HOW VALUE: rank WHO (or "all") creates the file "reached" and ends by HOW, which is
 * exit, abort or signal. The other ranks wait for a message that never comes. */
#include <signal.h>
#include <unistd.h>
#include "../expect.h"

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  EXPECT_EQ(argc, 4);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  if (strcmp(argv[1], "all") == 0 || atoi(argv[1]) == rank) {
    int value = atoi(argv[3]);
    fclose(fopen("reached", "w"));
    fputs("last words\n", stderr);
    if (strcmp(argv[2], "abort") == 0) MPI_Abort(MPI_COMM_WORLD, value);
    if (strcmp(argv[2], "signal") == 0) {
      signal(value, SIG_DFL);
      raise(value);
    }
    _exit(strcmp(argv[2], "exit") == 0 ? value : 99);
  }
  MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return MPI_Finalize();
}
