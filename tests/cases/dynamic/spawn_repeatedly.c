/* A parent can spawn and disconnect again and again. That its number of open descriptors does not
 * grow with the rounds is this project's policy.
 * ranks: 1
 * seconds: 40 */
#include <fcntl.h>
#include "../expect.h"

enum { ROUNDS = 14, WARM_UP = 3, SLACK = 4 };

static int open_descriptors(void) {
  int count = 0;
  for (int fd = 0; fd < 4096; fd++) count += fcntl(fd, F_GETFD) != -1;
  return count;
}

int main(int argc, char** argv) {
  MPI_Comm link;
  int value, settled = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&link);
  if (link != MPI_COMM_NULL) {
    MPI_Recv(&value, 1, MPI_INT, 0, 0, link, MPI_STATUS_IGNORE);
    MPI_Send(&(int){value * value}, 1, MPI_INT, 0, 0, link);
    MPI_Comm_disconnect(&link);
    return MPI_Finalize();
  }
  for (int round = 1; round <= ROUNDS; round++) {
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &link, MPI_ERRCODES_IGNORE);
    MPI_Sendrecv(&round, 1, MPI_INT, 0, 0, &value, 1, MPI_INT, 0, 0, link, MPI_STATUS_IGNORE);
    EXPECT_EQ(value, round * round);
    MPI_Comm_disconnect(&link);
    if (round == WARM_UP) settled = open_descriptors();
  }
  EXPECT(open_descriptors() <= settled + SLACK);
  return MPI_Finalize();
}
