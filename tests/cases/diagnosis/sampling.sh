#!/bin/bash
# --profile takes samples of the calls from a site that polls very often, and of no others.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

test_calls_through_a_pointer_are_counted_even_if_their_site_has_polled() {
    cat >pointer.c <<'END'
#include <mpi.h>
typedef int Function(void*, void*, void*);
static int call(Function* function, void* first, void* second, void* third) { return function(first, second, third); }
int main(void) {
  MPI_Request request = MPI_REQUEST_NULL;
  int flag;
  MPI_Init(0, 0);
  for (int turn = 0; turn < 2000; ++turn) call((Function*)MPI_Test, &request, &flag, MPI_STATUS_IGNORE);
  for (int turn = 0; turn < 5; ++turn) call((Function*)MPI_Comm_test_inter, MPI_COMM_WORLD, &flag, 0);
  return MPI_Finalize();
}
END
    mpicc -O0 pointer.c -o pointer
    works mpiexec --profile -n 1 ./pointer
    says '^  MPI_Comm_test_inter +5 '
}
