/* Two rounds of checked traffic. With the argument "endless", each rank then writes its process id
 * to pid.RANK and the traffic goes on until a file named "stop" exists. */
#include <unistd.h>
#include "_exchange.h"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  exchange(0);
  exchange(1);
  if (argc > 1) {
    int rank, stop = 0;
    char name[32];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(name, sizeof name, "pid.%d", rank);
    FILE* file = fopen(name, "w");
    fprintf(file, "%d\n", (int)getpid());
    fclose(file);
    for (int round = 2; !stop; round++) {
      exchange(round);
      stop = access("stop", F_OK) == 0;
      MPI_Bcast(&stop, 1, MPI_INT, 0, MPI_COMM_WORLD);
    }
  }
  return finish();
}
