/* Rank 0 sends its last message while packets are being lost, and ends its session. Rank 1 then receives the
 * earlier ones, and so sends credit, which resets a connection whose other end has exited. */
#include "../pace.h"

enum { PARTS = 20, PART_BYTES = 60000 };

int main(void) {
  static char part[PART_BYTES];
  MPI_Session session;
  MPI_Group group;
  MPI_Comm comm;
  int rank;
  int last = 0;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "last send", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Comm_rank(comm, &rank);
  if (rank == 0) {
    for (int sent = 0; sent < PARTS; ++sent) MPI_Send(part, PART_BYTES, MPI_BYTE, 1, 0, comm);
    MPI_Recv(NULL, 0, MPI_BYTE, 1, 2, comm, MPI_STATUS_IGNORE);
    mark("ready");
    await("losing");
    last = 42;
    MPI_Send(&last, 1, MPI_INT, 1, 1, comm);
    mark("sent");
  } else {
    MPI_Send(NULL, 0, MPI_BYTE, 0, 2, comm);
    for (int arrived = 0; access("sent", F_OK) != 0; usleep(1000))
      MPI_Iprobe(0, 1, comm, &arrived, MPI_STATUS_IGNORE);
    usleep(300000);
    for (int received = 0; received < PARTS; ++received)
      MPI_Recv(part, PART_BYTES, MPI_BYTE, 0, 0, comm, MPI_STATUS_IGNORE);
    MPI_Recv(&last, 1, MPI_INT, 0, 1, comm, MPI_STATUS_IGNORE);
    EXPECT_EQ(last, 42);
  }
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  return MPI_Session_finalize(&session);
}
