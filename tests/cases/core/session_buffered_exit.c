/* A rank may exit right after MPI_Session_finalize: its buffered messages still arrive, whether the buffer
 * is the process's (rank 1), the session's (rank 2) or that of a communicator that is never freed (rank 3).
 * ranks: 4 */
#include "../expect.h"

enum { LENGTH = 500000 };
static int data[LENGTH];

int main(void) {
  int rank;
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "buffered", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  MPI_Comm_rank(comm, &rank);
  if (rank == 0) {
    for (int sender = 1; sender < 4; sender++) {
      MPI_Recv(data, LENGTH, MPI_INT, sender, 0, comm, MPI_STATUS_IGNORE);
      EXPECT_EQ(data[LENGTH - 1], sender);
    }
  } else {
    if (rank == 1) MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    if (rank == 2) MPI_Session_attach_buffer(session, MPI_BUFFER_AUTOMATIC, 0);
    if (rank == 3) MPI_Comm_attach_buffer(comm, MPI_BUFFER_AUTOMATIC, 0);
    data[LENGTH - 1] = rank;
    MPI_Bsend(data, LENGTH, MPI_INT, 0, 0, comm);
  }
  return MPI_Session_finalize(&session);
}
