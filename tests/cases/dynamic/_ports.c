/* The servers and clients of ports.sh. Arguments: the role, and the file that holds the port's name. */
#include <arpa/inet.h>
#include <signal.h>
#include <unistd.h>

#include "../pace.h"

enum { LONG = 300000 };

static char port[MPI_MAX_PORT_NAME];
static int rank;

static MPI_Comm connect_at(int accepts, const char* path, MPI_Comm own) {
  MPI_Comm link;
  if (rank == 0 && accepts && port[0] == '\0') {
    MPI_Open_port(MPI_INFO_NULL, port);
    write_line(path, port);
  }
  if (rank == 0 && !accepts) read_line(path, port, sizeof port);
  (accepts ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, own, &link);
  return link;
}

/* Long messages between all, a duplicate, and a window on each host. */
static void work_together(MPI_Comm all) {
  static int out[LONG], in[LONG];
  MPI_Comm copy, host;
  MPI_Request request;
  MPI_Win window;
  int place = 0, size = 0, unit = 0, *own = NULL, *first = NULL;
  MPI_Aint bytes = 0;
  MPI_Comm_idup(all, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Comm_rank(copy, &place);
  MPI_Comm_size(copy, &size);
  for (int shift = 1; shift < size; shift++) {
    const int from = (place + size - shift) % size;
    for (int i = 0; i < LONG; i++) out[i] = place + i;
    MPI_Sendrecv(out, LONG, MPI_INT, (place + shift) % size, 0, in, LONG, MPI_INT, from, 0, copy,
                 MPI_STATUS_IGNORE);
    for (int i = 0; i < LONG; i++) EXPECT_EQ(in[i], from + i);
  }
  MPI_Comm_split_type(copy, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
  MPI_Comm_size(host, &size);
  MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, host, &own, &window);
  *own = 1;
  MPI_Win_fence(0, window);
  MPI_Win_shared_query(window, 0, &bytes, &unit, &first);
  for (int i = 0; i < size; i++) EXPECT_EQ(first[i], 1);
  if (place == 0) printf("%d on the first host\n", size);
  MPI_Win_free(&window);
  MPI_Comm_free(&host);
  MPI_Comm_free(&copy);
}

static void merge_and_work(MPI_Comm link, int is_second) {
  MPI_Comm all;
  MPI_Intercomm_merge(link, is_second, &all);
  work_together(all);
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&link);
}

/* The two clients know each other only through the server. */
static void three_jobs(const char* role, const char* path) {
  const int is_server = strcmp(role, "hub") == 0, is_late = strcmp(role, "late") == 0;
  MPI_Comm pair = MPI_COMM_WORLD, bridge = MPI_COMM_NULL, link;
  int order = 0, hub_size = 0;
  if (!is_late) {
    link = connect_at(is_server, path, MPI_COMM_WORLD);
    MPI_Intercomm_merge(link, !is_server, &pair);
    if (is_server && rank == 0) write_line("second", port);
  }
  if (is_server || is_late) {
    link = connect_at(is_server, "second", MPI_COMM_WORLD);
    MPI_Intercomm_merge(link, is_late, &bridge);
    MPI_Comm_remote_size(link, &order);
    MPI_Comm_size(MPI_COMM_WORLD, &hub_size);
  }
  MPI_Intercomm_create(pair, 0, bridge, is_late ? 0 : hub_size, 5, &link);
  merge_and_work(link, is_late);
}

static void join(int listens, const char* path) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t length = sizeof address;
  struct sockaddr* generic = (struct sockaddr*)&address;
  int line = socket(AF_INET, SOCK_STREAM, 0);
  if (listens) {
    EXPECT(bind(line, generic, length) == 0 && listen(line, 1) == 0 &&
           getsockname(line, generic, &length) == 0);
    snprintf(port, sizeof port, "%d", address.sin_port);
    write_line(path, port);
    line = accept(line, NULL, NULL);
  } else {
    read_line(path, port, sizeof port);
    address.sin_port = (in_port_t)strtol(port, NULL, 10);
    EXPECT(connect(line, generic, length) == 0);
  }
  MPI_Comm link;
  char letter = 0;
  MPI_Comm_join(line, &link);
  EXPECT(write(line, "x", 1) == 1 && read(line, &letter, 1) == 1 && letter == 'x');
  merge_and_work(link, !listens);
}

static void expect_refusal(const char* name, MPI_Info info) {
  MPI_Comm link;
  EXPECT_EQ(MPI_Comm_connect(name, info, 0, MPI_COMM_WORLD, &link), MPI_ERR_PORT);
  EXPECT(link == MPI_COMM_NULL);
}

static void bad_ports(void) {
  MPI_Info hurry;
  MPI_Info_create(&hurry);
  MPI_Info_set(hurry, "timeout", "0.2");
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  expect_refusal("", MPI_INFO_NULL);
  expect_refusal("tag#0$description#host$port#1$", MPI_INFO_NULL);
  MPI_Open_port(MPI_INFO_NULL, port);
  expect_refusal(port, hurry);
  MPI_Close_port(port);
  expect_refusal(port, MPI_INFO_NULL);
  EXPECT_EQ(MPI_Close_port(port), MPI_ERR_PORT);
  MPI_Info_free(&hurry);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const char *role = argv[1], *path = argv[2];
  if (strcmp(role, "serve") == 0) {
    for (long clients = strtol(argv[3], NULL, 10); clients > 0; clients--)
      merge_and_work(connect_at(1, path, MPI_COMM_WORLD), 0);
  } else if (strcmp(role, "visit") == 0) {
    merge_and_work(connect_at(0, path, MPI_COMM_WORLD), 1);
    if (argc > 3) raise(SIGKILL);
  } else if (strcmp(role, "desert") == 0) {
    connect_at(0, path, MPI_COMM_WORLD);
    raise(SIGKILL);
  } else if (strcmp(role, "listen") == 0 || strcmp(role, "dial") == 0) {
    join(role[0] == 'l', path);
  } else if (strcmp(role, "bad") == 0) {
    bad_ports();
  } else {
    three_jobs(role, path);
  }
  return MPI_Finalize();
}
