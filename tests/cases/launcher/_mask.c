/* After 10,000 barriers each rank prints the CPUs on which it may run. */
#define _GNU_SOURCE
#include <sched.h>
#include "../expect.h"

int main(int argc, char** argv) {
  cpu_set_t allowed;
  MPI_Init(&argc, &argv);
  for (int i = 0; i < 10000; i++) MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(sched_getaffinity(0, sizeof allowed, &allowed), 0);
  for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
    if (CPU_ISSET(cpu, &allowed)) printf("cpu %d\n", cpu);
  return MPI_Finalize();
}
