/* Makes small windows until one is refused, or until they hold 256 MiB, and prints how that ended. */
#include "../expect.h"

enum { BYTES = 64 * 1024, MOST = 2048 };

int main(void) {
  static MPI_Win windows[MOST];
  int made = 0, code = MPI_SUCCESS;
  void* base = NULL;
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  while (made < MOST && code == MPI_SUCCESS) {
    code = MPI_Win_allocate(BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &windows[made]);
    made += code == MPI_SUCCESS;
  }
  puts(code == MPI_ERR_NO_MEM ? "no memory" : code == MPI_SUCCESS ? "all made" : "another error");
  while (made > 0) EXPECT_EQ(MPI_Win_free(&windows[--made]), MPI_SUCCESS);
  return MPI_Finalize();
}
