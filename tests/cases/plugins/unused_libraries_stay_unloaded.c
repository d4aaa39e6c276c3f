/* A job on one host maps its shared-memory plugin, and none of UCX, libfabric or PMIx.
 * ranks: 2 */
#include "../expect.h"

int main(void) {
  char line[4096];
  int has_sm = 0;
  MPI_Init(NULL, NULL);
  MPI_Barrier(MPI_COMM_WORLD);
  FILE* maps = fopen("/proc/self/maps", "r");
  while (fgets(line, sizeof line, maps)) {
    has_sm |= strstr(line, "mca_btl_sm.so") != NULL;
    EXPECT(!strstr(line, "libucp") && !strstr(line, "libfabric") && !strstr(line, "libpmix"));
  }
  EXPECT(has_sm);
  MPI_Finalize();
  return 0;
}
