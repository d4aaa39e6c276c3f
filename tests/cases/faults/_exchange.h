/* One round of checked traffic: a ring at sizes from 8 bytes to 4 MiB, then an all-to-all. */
#pragma once
#include "../expect.h"

static void exchange(int round) {
  enum { MOST = 1 << 20 };
  static int sent[MOST], received[MOST];
  static const int counts[] = {2, 500, 20000, MOST};
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int next = (rank + 1) % size, previous = (rank + size - 1) % size;
  for (int step = 0; step < 4; step++) {
    int count = counts[step], salt = round % 1000 + step;
    for (int i = 0; i < count; i++) sent[i] = i + 7 * rank + salt;
    MPI_Sendrecv(sent, count, MPI_INT, next, 0, received, count, MPI_INT, previous, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < count; i++) EXPECT_EQ(received[i], i + 7 * previous + salt);
  }
  for (int i = 0; i < size * 1000; i++) sent[i] = rank * size + i / 1000;
  MPI_Alltoall(sent, 1000, MPI_INT, received, 1000, MPI_INT, MPI_COMM_WORLD);
  for (int i = 0; i < size * 1000; i++) EXPECT_EQ(received[i], i / 1000 * size + rank);
}

/* Rank 0 prints "SIZE ranks done" once every rank has got here. */
static int finish(void) {
  int rank, size;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) printf("%d ranks done\n", size);
  return MPI_Finalize();
}
