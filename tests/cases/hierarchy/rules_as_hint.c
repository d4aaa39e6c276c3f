/* A bad rule in a hint is an error on every rank, and a good one gives a communicator that works.
 * ranks: 1 3
 */
#include "../expect.h"

static int create(const char* rules, MPI_Comm* comm) {
  MPI_Group group;
  MPI_Info info;
  MPI_Comm_group(MPI_COMM_WORLD, &group);
  MPI_Info_create(&info);
  MPI_Info_set(info, "tessera_coll_rules", rules);
  const int error = MPI_Comm_create_from_group(group, "rules", info, MPI_ERRORS_RETURN, comm);
  MPI_Info_free(&info);
  MPI_Group_free(&group);
  return class_of(error);
}

int main(void) {
  MPI_Comm comm;
  int size, sum = 1;
  MPI_Init(NULL, NULL);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  EXPECT_EQ(create("allreduce rnig", &comm), MPI_ERR_ARG);
  EXPECT_EQ(create("allreduce ring", &comm), MPI_SUCCESS);
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
  EXPECT_EQ(sum, size);
  MPI_Comm_free(&comm);
  MPI_Finalize();
  return 0;
}
