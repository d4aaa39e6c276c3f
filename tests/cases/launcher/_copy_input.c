/* Rank 0 dawdles, then copies its standard input to the file "copy", pausing now and then. */
#include <unistd.h>
#include "../expect.h"

int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    FILE* copy = fopen("copy", "w");
    char piece[3001];
    size_t length, pieces = 0;
    sleep(1);
    while ((length = fread(piece, 1, sizeof piece, stdin)) > 0) {
      EXPECT_EQ(fwrite(piece, 1, length, copy), length);
      EXPECT(ftell(copy) < 50000000);
      if (++pieces % 50 == 0) usleep(5000);
    }
    EXPECT(feof(stdin));
    EXPECT_EQ(fclose(copy), 0);
  }
  return MPI_Finalize();
}
