/* Spawned children get their arguments, a world of their own and a link to all parents; only the
 * root's command counts. Spawning more processes than there are cores is this project's policy.
 * ranks: 1 2
 * seconds: 20 */
#include "../expect.h"

int main(int argc, char** argv) {
  MPI_Comm link, merged;
  int rank, size, others, merged_rank, sum, codes[3] = {-1, -1, -1};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_get_parent(&link);
  int child = argc > 1;
  EXPECT_EQ(link != MPI_COMM_NULL, child);
  if (child) {
    EXPECT(size == 3 && argc == 3 && !strcmp(argv[1], "two words") && !strcmp(argv[2], "a=b;$c"));
  } else {
    int root = size - 1;
    MPI_Comm_spawn(rank == root ? argv[0] : "ignored", (char*[]){"two words", "a=b;$c", NULL}, 3,
                   MPI_INFO_NULL, root, MPI_COMM_WORLD, &link, codes);
    for (int i = 0; i < 3; i++) EXPECT_EQ(codes[i], MPI_SUCCESS);
  }
  MPI_Comm_remote_size(link, &others);
  if (!child) EXPECT_EQ(others, 3);
  MPI_Intercomm_merge(link, child, &merged);
  MPI_Comm_rank(merged, &merged_rank);
  EXPECT_EQ(merged_rank, child ? others + rank : rank);
  MPI_Allreduce(&(int){1 << merged_rank}, &sum, 1, MPI_INT, MPI_SUM, merged);
  EXPECT_EQ(sum, (1 << (size + others)) - 1);
  MPI_Comm_free(&merged);
  MPI_Comm_disconnect(&link);
  MPI_Comm_get_parent(&link);
  EXPECT(link == MPI_COMM_NULL);
  return MPI_Finalize();
}
