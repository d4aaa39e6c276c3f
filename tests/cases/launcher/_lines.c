/* Each rank prints 2000 lines "LETTER NUMBER LETTERS", the last field being 100 times its own letter.
 * They go through a full buffer, so that writes end in the middle of lines, as with any printf to a pipe. */
#include "../expect.h"

int main(int argc, char** argv) {
  static char buffer[4096];
  char letters[101] = "";
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  memset(letters, 'a' + rank, 100);
  for (int line = 0; line < 2000; line++) {
    if (line % 200 == 0) MPI_Barrier(MPI_COMM_WORLD);
    printf("%c %d %s\n", 'a' + rank, line, letters);
  }
  fflush(stdout);
  return MPI_Finalize();
}
