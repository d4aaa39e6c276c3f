/* Each rank passes COUNT numbers to the next rank of a ring.
 *
 * This program is wrong on purpose: all ranks send before any receives. That works only while MPI can keep
 * the messages aside, so a large COUNT ends in a deadlock. The tutorial shows the report, and the cure.
 *
 *     mpicc -g ring.c -o ring && mpiexec -n 2 ./ring [COUNT]
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { capacity = 1000000 };
static int outgoing[capacity];
static int incoming[capacity];

static void pass_on(int count, int next, int previous) {
  MPI_Send(outgoing, count, MPI_INT, next, 0, MPI_COMM_WORLD);
  MPI_Recv(incoming, count, MPI_INT, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
  if (count < 1 || count > capacity) {
    fprintf(stderr, "ring: COUNT must be from 1 to %d\n", capacity);
    MPI_Abort(MPI_COMM_WORLD, 2);
  }
  for (int index = 0; index < count; ++index) outgoing[index] = rank;

  pass_on((int)count, (rank + 1) % size, (rank + size - 1) % size);
  printf("Rank %d got %ld numbers from rank %d\n", rank, count, incoming[count - 1]);
  MPI_Finalize();
  return 0;
}
