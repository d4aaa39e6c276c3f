/* Rank R sends rank 0 a message with the tag R: 4 bytes from rank 1, and 400,000 from the others. Ranks are
 * numbered backwards in their communicator. With an argument each sends twice, and MPI_T counts only the
 * first. */
#include "../expect.h"

static int data[100000];

int main(int argc, char** argv) {
  int rank, size, number;
  MPI_Comm backwards;
  MPI_T_pvar_session session;
  MPI_T_pvar_handle handle;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
  const int counts = argc > 1 && rank > 0;
  if (counts) {
    MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
    MPI_T_pvar_session_create(&session);
    MPI_T_pvar_get_index("btl_sm_messages_sent", MPI_T_PVAR_CLASS_COUNTER, &number);
    MPI_T_pvar_handle_alloc(session, number, NULL, &handle, &number);
    MPI_T_pvar_start(session, handle);
  }
  for (int round = 0; round < argc; round++) {
    if (rank > 0) MPI_Send(data, rank == 1 ? 1 : 100000, MPI_INT, size - 1, rank, backwards);
    for (int other = 1; rank == 0 && other < size; other++)
      MPI_Recv(data, 100000, MPI_INT, MPI_ANY_SOURCE, other, backwards, MPI_STATUS_IGNORE);
    if (counts && round == 0) {
      unsigned long long sent = 0;
      MPI_T_pvar_read(session, handle, &sent);
      EXPECT_EQ(sent, 1);
      MPI_T_finalize();
    }
  }
  MPI_Comm_free(&backwards);
  return MPI_Finalize();
}
