#!/bin/bash
# A drop-in library takes none of the standard ABI's predefined handles for one of its own, nor the reverse.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

cat >handles.c <<'END'
#include <stdint.h>
#include "expect.h"
int main(void) {
    int size;
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (intptr_t number = 1; number < 4096; ++number) {
        EXPECT(MPI_Comm_size((MPI_Comm)number, &size) != MPI_SUCCESS);
        EXPECT(MPI_Group_size((MPI_Group)number, &size) != MPI_SUCCESS);
        EXPECT(MPI_Type_size((MPI_Datatype)number, &size) != MPI_SUCCESS);
        EXPECT(MPI_Op_commutative((MPI_Op)number, &size) != MPI_SUCCESS);
        EXPECT(MPI_File_set_errhandler((MPI_File)number, MPI_ERRORS_RETURN) != MPI_SUCCESS);
#ifdef MPICH
        EXPECT(MPI_Type_size((MPI_Datatype)(0xc0000000 | number), &size) != MPI_SUCCESS);
#endif
    }
    return MPI_Finalize();
}
END
for family in openmpi mpich; do
    "mpicc.$family" -I"$CASES" handles.c -o handles
    works mpiexec -n 1 ./handles
done

# The other way round: an object with MPICH's handles, linked with Tessera's library.
mpicc.mpich -c "$CASES/_job.c" -o for_mpich.o
mpicc for_mpich.o -o mixed -lmpich -lm
refused mpiexec -n 1 ./mixed
says "compiled with MPICH's mpi.h"
