/* Moves data, loads the libraries that its arguments name, and only then uses a GPU, unless the last argument
 * is "never". */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>

void copy_ints(void* to, const void* from, int count);
void* ints_on_device(const int* values, int count);
// NOLINTNEXTLINE(readability-redundant-declaration,readability-identifier-naming): Open MPI has it elsewhere.
int MPIX_Query_cuda_support(void);

static int sum_of_ones(int on_device) {
  int one = 1;
  void* buffer = on_device ? ints_on_device(&one, 1) : &one;
  MPI_Allreduce(MPI_IN_PLACE, buffer, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (on_device) copy_ints(&one, buffer, 1);
  return one;
}

int main(int argc, char** argv) {
  const int is_supported = MPIX_Query_cuda_support();
  MPI_Init(&argc, &argv);
  sum_of_ones(0);
  const int uses_device = strcmp(argv[argc - 1], "never") != 0;
  for (int index = 1; index < argc - !uses_device; ++index) {
    void* library = dlopen(argv[index], RTLD_NOW);
    sum_of_ones(0);
    if (index % 2 == 0) dlclose(library);
  }
  const int sum = sum_of_ones(uses_device);
  MPI_Finalize();
  const int is_loaded = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL;
  printf("supported %d, loaded %d, sum %d\n", is_supported, is_loaded, sum);
  return 0;
}
