/* Checked traffic in a process that makes process_vm_readv and process_vm_writev fail for itself,
 * either "before" MPI_Init or "after" a first round of traffic. */
#include "../deny.h"
#include "_exchange.h"

int main(int argc, char** argv) {
  int early = strcmp(argv[1], "before") == 0;
  if (early) deny_single_copy();
  MPI_Init(&argc, &argv);
  exchange(0);
  if (!early) deny_single_copy();
  exchange(1);
  return finish();
}
