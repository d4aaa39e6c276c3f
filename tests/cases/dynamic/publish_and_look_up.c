/* A published name is found at once and leads to its port. Once it is withdrawn, a lookup gives
 * MPI_ERR_NAME and a second withdrawal MPI_ERR_SERVICE. Job-wide scope is this project's policy.
 * ranks: 1 2
 * seconds: 15 */
#include "../expect.h"

int main(void) {
  char port[MPI_MAX_PORT_NAME], found[MPI_MAX_PORT_NAME];
  MPI_Comm link;
  int rank, size, class, other;
  MPI_Init(NULL, NULL);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) {
    EXPECT_EQ(MPI_Open_port(MPI_INFO_NULL, port), MPI_SUCCESS);
    EXPECT_EQ(MPI_Publish_name("tide-tables", MPI_INFO_NULL, port), MPI_SUCCESS);
  }
  MPI_Bcast(port, sizeof port, MPI_CHAR, 0, MPI_COMM_WORLD);
  EXPECT_EQ(MPI_Lookup_name("tide-tables", MPI_INFO_NULL, found), MPI_SUCCESS);
  EXPECT(!strcmp(found, port));
  if (size == 2) {
    if (rank == 0)
      EXPECT_EQ(MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link), MPI_SUCCESS);
    else
      EXPECT_EQ(MPI_Comm_connect(found, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link), MPI_SUCCESS);
    MPI_Sendrecv(&rank, 1, MPI_INT, 0, 0, &other, 1, MPI_INT, 0, 0, link, MPI_STATUS_IGNORE);
    EXPECT_EQ(other, 1 - rank);
    MPI_Comm_disconnect(&link);
  }
  if (rank == 0) {
    EXPECT_EQ(MPI_Unpublish_name("tide-tables", MPI_INFO_NULL, port), MPI_SUCCESS);
    MPI_Error_class(MPI_Lookup_name("tide-tables", MPI_INFO_NULL, found), &class);
    EXPECT_EQ(class, MPI_ERR_NAME);
    MPI_Error_class(MPI_Unpublish_name("tide-tables", MPI_INFO_NULL, port), &class);
    EXPECT_EQ(class, MPI_ERR_SERVICE);
    MPI_Close_port(port);
  }
  return MPI_Finalize();
}
