#!/bin/bash
# Jobs that a traced job spawns or starts write traces of their own, and leave their parent's whole.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

cat >parent.c <<'END'
#include <mpi.h>
#include <stdlib.h>
int main(int count, char** words) {
    MPI_Comm others;
    MPI_Init(0, 0);
    MPI_Comm_get_parent(&others);
    if (others != MPI_COMM_NULL) return MPI_Comm_disconnect(&others) + MPI_Finalize();
    for (int spawns = 0; spawns < 2; ++spawns) {
        MPI_Comm_spawn(words[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &others, MPI_ERRCODES_IGNORE);
        MPI_Comm_disconnect(&others);
    }
    return system("./job && mpiexec -n 2 ./job") != 0 || MPI_Finalize();
}
END
build parent.c parent
works mpiexec --trace all.json -n 1 ./parent

# calls FILE NAME COUNT
calls() { [[ $(grep -c "\"name\":\"$2\"" "$1") == "$3" ]] || fail "$1 does not have $3 of $2"; }
calls all.json MPI_Comm_spawn 2
calls all.json MPI_Finalize 1
calls all.spawn-0-1.json MPI_Finalize 2
calls all.spawn-0-2.json MPI_Finalize 2
cat all.pid-*.json >started
calls started MPI_Finalize 3
