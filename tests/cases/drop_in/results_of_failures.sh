#!/bin/bash
# After a failed spawn every rank has its own MPI's MPI_ERR_SPAWN in its codes, and MPIX_Comm_ishrink gives that
# MPI's null handle where no remote process is left.
# shellcheck source=../_helpers.sh
. "$CASES/_helpers.sh"

cat >spawner.c <<'END'
#include "expect.h"
int main(void) {
    int rank, codes[4] = {-7, -7, -7, 53};
    MPI_Comm children;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    EXPECT_EQ(MPI_Comm_spawn("./absent", MPI_ARGV_NULL, rank == 0 ? 3 : 99, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children,
                             codes), MPI_ERR_SPAWN);
    for (int place = 0; place < 3; ++place) EXPECT_EQ(codes[place], MPI_ERR_SPAWN);
    EXPECT_EQ(codes[3], 53);
    return MPI_Finalize();
}
END
for family in openmpi mpich; do
    "mpicc.$family" -I"$CASES" spawner.c -o "$family"
done
works mpiexec -n 2 ./openmpi : -n 2 ./mpich

# Debian's Open MPI predates the call.
cat >shrinker.c <<'END'
#include <signal.h>
#include "expect.h"
int MPIX_Comm_ishrink(MPI_Comm, MPI_Comm*, MPI_Request*) __attribute__((weak));
static MPI_Comm shrink(MPI_Comm comm) {
    MPI_Comm shrunk;
    MPI_Request request;
    MPIX_Comm_ishrink(comm, &shrunk, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return shrunk;
}
int main(void) {
    int rank, size;
    MPI_Comm across;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &across);
    if (rank == 1) MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE), raise(SIGKILL);
    MPI_Send(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    EXPECT(shrink(across) == MPI_COMM_NULL);
    MPI_Comm_size(shrink(MPI_COMM_WORLD), &size);
    printf("%d left\n", size);
    return MPI_Finalize();
}
END
mpicc.openmpi -I"$CASES" shrinker.c -o shrinker
works mpiexec --with-ft ulfm -n 2 ./shrinker
says '^1 left$'
