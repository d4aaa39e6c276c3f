/* Two ranks can share memory exactly if their hosts have the same name. Rank 0 prints "right on SIZE". */
#include "../expect.h"

enum { MOST_RANKS = 256 };
static char names[MOST_RANKS][MPI_MAX_PROCESSOR_NAME];

int main(void) {
  int rank, size, length;
  MPI_Comm host;
  MPI_Group world, neighbours;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  EXPECT(size <= MOST_RANKS);
  MPI_Get_processor_name(names[rank], &length);
  MPI_Allgather(MPI_IN_PLACE, 0, MPI_CHAR, names, MPI_MAX_PROCESSOR_NAME, MPI_CHAR, MPI_COMM_WORLD);

  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Comm_group(host, &neighbours);
  for (int peer = 0; peer < size; peer++) {
    int local_rank;
    MPI_Group_translate_ranks(world, 1, &peer, neighbours, &local_rank);
    EXPECT_EQ(local_rank != MPI_UNDEFINED, strcmp(names[peer], names[rank]) == 0);
  }
  if (rank == 0) printf("right on %d\n", size);
  MPI_Finalize();
  return 0;
}
