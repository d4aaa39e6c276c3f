/* Prints "RANK of SIZE" and each argument in brackets, once all ranks have met. */
#include "expect.h"

int main(int argc, char** argv) {
  int rank, size, one = 1, count;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Allreduce(&one, &count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  EXPECT_EQ(count, size);
  char line[4096];
  int used = snprintf(line, sizeof line, "%d of %d", rank, size);
  for (int i = 1; i < argc; i++) used += snprintf(line + used, sizeof line - used, " [%s]", argv[i]);
  strcat(line, "\n");
  fputs(line, stdout);
  return MPI_Finalize();
}
