#!/bin/bash
# The tools do not read arguments that a rank's part in a collective ignores, and which may be garbage.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

cat >ignored.c <<'END'
#include <mpi.h>
int main(void) {
  MPI_Comm group, across;
  int rank, values[1] = {0}, one = 1, zero = 0;
  MPI_Init(0, 0);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank == 2, 0, &group);
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, rank == 2 ? 0 : 2, 0, &across);

  const MPI_Datatype garbage = (MPI_Datatype)0x7000deadbee0;
  const int root = rank == 0 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0;
  const MPI_Datatype of_root = rank == 0 ? MPI_INT : garbage;
  const MPI_Datatype of_leaf = rank == 2 ? MPI_INT : garbage;
  const MPI_Datatype of_both = rank != 1 ? MPI_INT : garbage;
  MPI_Bcast(values, 1, of_both, root, across);
  MPI_Reduce(&one, values, 1, of_both, MPI_SUM, root, across);
  MPI_Gather(&one, 1, of_leaf, values, 1, of_root, root, across);
  MPI_Gatherv(&one, 1, of_leaf, values, &one, &zero, of_root, root, across);
  MPI_Scatter(&one, 1, of_root, values, 1, of_leaf, root, across);
  MPI_Scatterv(&one, &one, &zero, of_root, values, 1, of_leaf, root, across);

  MPI_Comm_free(&across);
  MPI_Comm_free(&group);
  return MPI_Finalize();
}
END
build ignored.c ignored
works mpiexec --profile --check -n 3 ./ignored
for name in Bcast Reduce; do says "^  MPI_$name +3 +8 "; done
for name in Gather Gatherv Scatter Scatterv; do says "^  MPI_$name +3 +4 "; done
