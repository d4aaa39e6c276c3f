/* Parts of a window that each fit into memory, but not together, are an error on all ranks.
 * ranks: 4 */
#include "../expect.h"

int main(void) {
  char line[128];
  long long available = 0;
  FILE* file = fopen("/proc/meminfo", "r");
  while (fgets(line, sizeof line, file) != NULL)
    if (strncmp(line, "MemAvailable:", 13) == 0) available = 1024 * strtoll(&line[13], NULL, 10);
  fclose(file);
  EXPECT(available > 0);

  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  void* base = NULL;
  MPI_Win window;
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  const int code = MPI_Win_allocate(available / 2, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
  EXPECT_EQ(code, MPI_ERR_NO_MEM);
  MPI_Error_string(code, text, &length);
  EXPECT(strstr(text, "together") != NULL);
  return MPI_Finalize();
}
