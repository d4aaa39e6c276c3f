#!/bin/bash
# A program that cannot run wholly on Tessera does not start, and tessera_info --binary says so beforehand.
# shellcheck source=_helpers.sh
. "$HERE/_helpers.sh"

# will_not_run PROGRAM PATTERN: both ways of asking give the reason, and nothing of the program runs.
will_not_run() {
    refused mpiexec -n 3 "./$1"
    says "$2"
    never_says 'on [13]$'
    refused tessera_info --binary "./$1"
    says "^Will run: +no; .*$2"
}

for family in "${families[@]}"; do
    works tessera_info --binary "$family"
    says "^Built for: +$([[ $family == mpich ]] && echo MPICH || echo Open MPI)"
    says '^Will run: +yes$'

    printf '#include <mpi.h>\nint main() { MPI::Init(); return MPI::COMM_WORLD.Get_rank(); }\n' >classes.cpp
    "mpicxx.$family" classes.cpp -o classes
    will_not_run classes 'C\+\+ bindings'

    "mpicc.$family" "$HERE/_which.c" -shared -fPIC -Dmain=other_main -o "$PWD/part.so"
    mpicc "$HERE/_which.c" -Wl,--no-as-needed "$PWD/part.so" -o mixed
    will_not_run mixed 'different MPIs: ./mixed for Tessera; .*/part.so for (Open MPI|MPICH).* Build them all'
    refused ./mixed
    says 'different MPIs.*part.so'

    mpicc -c "$HERE/_which.c" -o own_header.o
    "mpicc.$family" own_header.o -o mispaired -Wl,--gc-sections,-s
    will_not_run mispaired "different MPIs: ./mispaired for .* and Tessera's mpi.h"
done

# A library that is opened later is named when its first call fails.
mpicc "$HERE/_which.c" -shared -fPIC -o native.so
refused mpiexec -n 2 python3 -c '
import ctypes
ctypes.CDLL("./part.so", ctypes.RTLD_GLOBAL)
ctypes.CDLL("./native.so").main()'
says 'different MPIs.*native.so for Tessera'

mpicc.openmpi "$HERE/_which.c" -Wl,--no-as-needed "$PWD/part.so" -o mixed
will_not_run mixed 'different MPIs'

echo 'void MPI_Init(void) {}' | cc -shared -fPIC -x c - -Wl,-soname,libmpi.so.20 -o libmpi.so.20
echo 'void MPI_Init(void); int main(void) { MPI_Init(); }' >older.c
cc older.c libmpi.so.20 -Wl,-rpath,"$PWD" -o older
will_not_run older 'libmpi\.so\.20'

# Intel's compiler describes every second of six integers so: address, size, offset, flags, rank, a reserved word,
# and then extent, stride and lower bound.
cat >descriptor.c <<'END'
#include <mpi.h>
void mpi_bcast_f08ts_(long*, int*, MPI_Datatype*, int*, MPI_Comm*, int*);
int main(void) {
  int numbers[6] = {0}, count = 3, root = 0;
  long descriptor[] = {(long)numbers, 4, 0, 1, 1, 0, 3, 8, 1};
  MPI_Init(0, 0);
  mpi_bcast_f08ts_(descriptor, &count, &(MPI_Datatype){MPI_INT}, &root, &(MPI_Comm){MPI_COMM_WORLD}, 0);
  return MPI_Finalize();
}
END
mpicc.mpich descriptor.c -lmpichfort -o descriptor
refused mpiexec -n 2 ./descriptor
says 'as another compiler than gfortran does'

echo 'int MPIX_Grequest_start(void); int main(void) { return MPIX_Grequest_start(); }' >extension.c
mpicc.mpich extension.c -o extension
refused tessera_info --binary ./extension
says '^Missing symbols: +MPIX_Grequest_start$'

works tessera_info --binary ./job
says '^Built for: +Tessera'
works tessera_info --binary true
says '^Built for: +no MPI'
refused tessera_info --binary "$CASES/run.sh"
says 'is a script'
refused tessera_info --binary ./absent
says 'cannot read'
