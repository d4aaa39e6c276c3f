/* Rank 1 sends a million messages of 2 KiB to rank 0, which takes none for 3 seconds: it is "asleep",
 * or "waiting" inside MPI for rank 2. No rank's peak memory may grow by 256 MiB. */
#include <sys/resource.h>
#include <unistd.h>
#include "../expect.h"

static long peak_mib(void) {
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

int main(int argc, char** argv) {
  enum { MESSAGES = 1000000, INTS = 512 };
  static int message[INTS];
  int rank, waiting = strcmp(argv[1], "waiting") == 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Barrier(MPI_COMM_WORLD);
  long before = peak_mib();
  if (rank == (waiting ? 2 : 0)) sleep(3);
  if (waiting && rank == 2) MPI_Send(NULL, 0, MPI_INT, 0, 1, MPI_COMM_WORLD);
  if (waiting && rank == 0) MPI_Recv(NULL, 0, MPI_INT, 2, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  for (int i = 0; i < MESSAGES && rank < 2; i++) {
    if (rank == 1) {
      message[0] = message[INTS - 1] = i;
      MPI_Send(message, INTS, MPI_INT, 0, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(message, INTS, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      EXPECT(message[0] == i && message[INTS - 1] == i);
    }
    if ((i % 10000 == 0 || i == MESSAGES - 1) && peak_mib() - before >= 256) {
      fprintf(stderr, "rank %d grew by %ld MiB\n", rank, peak_mib() - before);
      exit(1);
    }
  }
  if (rank == 0) printf("all received\n");
  return MPI_Finalize();
}
