/* Sessions may be opened any number of times: before MPI_Init, beside the world model and after
 * MPI_Finalize. Each one can communicate, and none counts as a call of MPI_Init.
 * ranks: 1 3 */
#include "../expect.h"

static void use_a_session(const char* tag) {
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  int rank, size, sum;
  EXPECT_EQ(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session), MPI_SUCCESS);
  EXPECT_EQ(MPI_Group_from_session_pset(session, "mpi://WORLD", &group), MPI_SUCCESS);
  EXPECT_EQ(MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm), MPI_SUCCESS);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  MPI_Allreduce(&(int){rank + 1}, &sum, 1, MPI_INT, MPI_SUM, comm);
  EXPECT_EQ(sum, size * (size + 1) / 2);
  MPI_Group_free(&group);
  MPI_Comm_free(&comm);
  EXPECT_EQ(MPI_Session_finalize(&session), MPI_SUCCESS);
  EXPECT(session == MPI_SESSION_NULL);
}

int main(void) {
  int flag;
  use_a_session("first");
  use_a_session("second");
  MPI_Initialized(&flag);
  EXPECT(!flag);
  MPI_Finalized(&flag);
  EXPECT(!flag);

  MPI_Init(NULL, NULL);
  use_a_session("beside the world");
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();

  use_a_session("after the world");
  MPI_Finalized(&flag);
  EXPECT(flag);
  return 0;
}
