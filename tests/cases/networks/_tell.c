/* Sends a text that can be searched for, in messages of each protocol's size. The argument says to whom: the
 * job's other "ranks", a job that it spawns, or a job that it connects to by "accept" or "connect".
 * MPI_Finalize is called from an exit handler. */
#include <unistd.h>

#include "../expect.h"

static const char words[] = "patient-record-7";

static void tell(MPI_Comm all) {
  static char text[4 << 20];
  int rank = 0;
  MPI_Comm_rank(all, &rank);
  for (int bytes = 16; bytes <= (int)sizeof text; bytes *= 4) {
    memset(text, 0, bytes);
    for (int place = 0; rank == 0 && place < bytes; place += 16) memcpy(text + place, words, 16);
    MPI_Bcast(text, bytes, MPI_CHAR, 0, all);
    for (int place = 0; place < bytes; place += 16) EXPECT(memcmp(text + place, words, 16) == 0);
  }
}

static void accept_through_file(MPI_Comm* link) {
  char port[MPI_MAX_PORT_NAME];
  MPI_Open_port(MPI_INFO_NULL, port);
  EXPECT(symlink(port, "port") == 0);
  MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, link);
}

static void connect_through_file(MPI_Comm* link) {
  char port[MPI_MAX_PORT_NAME] = "";
  while (readlink("port", port, sizeof port - 1) < 0) usleep(10000);
  MPI_Comm_connect(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, link);
}

static void finalize(void) { MPI_Finalize(); }

int main(int argc, char** argv) {
  MPI_Comm link = MPI_COMM_NULL;
  MPI_Comm all = MPI_COMM_WORLD;
  const char* role = argc > 1 ? argv[1] : "child";
  atexit(finalize);
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&link);
  if (strcmp(role, "spawn") == 0)
    MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &link, MPI_ERRCODES_IGNORE);
  if (strcmp(role, "accept") == 0) accept_through_file(&link);
  if (strcmp(role, "connect") == 0) connect_through_file(&link);
  if (link != MPI_COMM_NULL) MPI_Intercomm_merge(link, 0, &all);
  tell(all);
  return 0;
}
