/* The jobs of secrets_stay_secret.sh, which connect in every way. Each appends its secret to the file
 * "secrets". usage: secrets_job ROLE */
#include <arpa/inet.h>
#include <dlfcn.h>
#include <tessera/job.h>

#include "../pace.h"

extern const tessera_job_services* job;

static int rank;

static void record_secret(void) {
  if (rank != 0) return;
  FILE* file = fopen("secrets", "a");
  EXPECT(file != NULL);
  for (int i = 0; i < TESSERA_SECRET_BYTES; i++) fprintf(file, "%02x", job->secret()[i]);
  EXPECT(fputs("\n", file) >= 0 && fclose(file) == 0);
}

static int connect_at(int accepts, const char* path, MPI_Comm* link) {
  char port[MPI_MAX_PORT_NAME] = "";
  if (rank == 0 && accepts) {
    MPI_Open_port(MPI_INFO_NULL, port);
    write_line(path, port);
  }
  if (rank == 0 && !accepts) read_line(path, port, sizeof port);
  return (accepts ? MPI_Comm_accept : MPI_Comm_connect)(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, link);
}

/* Shows that the link works, and leaves a text in the traffic that a search must find. */
static void talk_and_part(MPI_Comm link, int is_second) {
  MPI_Comm all;
  int place = 0;
  char text[32] = "";
  MPI_Intercomm_merge(link, is_second, &all);
  MPI_Comm_rank(all, &place);
  if (place == 0) snprintf(text, sizeof text, "sent in the clear");
  MPI_Bcast(text, sizeof text, MPI_CHAR, 0, all);
  EXPECT(strcmp(text, "sent in the clear") == 0);
  MPI_Comm_free(&all);
  MPI_Comm_disconnect(&link);
}

/* The two clients come to know each other through a communicator, and not through a port. */
static void three_jobs(int is_hub, int is_late) {
  MPI_Comm pair = MPI_COMM_WORLD, bridge = MPI_COMM_NULL, link;
  int hub_size = 0;
  if (!is_late) {
    connect_at(is_hub, "first_port", &link);
    MPI_Intercomm_merge(link, !is_hub, &pair);
  }
  if (is_hub || is_late) {
    connect_at(is_hub, "second_port", &link);
    MPI_Intercomm_merge(link, is_late, &bridge);
    (is_hub ? MPI_Comm_size : MPI_Comm_remote_size)(link, &hub_size);
  }
  MPI_Intercomm_create(pair, 0, bridge, is_late ? 0 : hub_size, 5, &link);
  talk_and_part(link, is_late);
}

static void join(int listens) {
  struct sockaddr_in address = {
      .sin_family = AF_INET, .sin_port = htons(7000), .sin_addr = {inet_addr("10.77.0.1")}};
  int line = socket(AF_INET, SOCK_STREAM, 0);
  if (listens) {
    EXPECT(bind(line, (struct sockaddr*)&address, sizeof address) == 0 && listen(line, 1) == 0);
    mark("listening");
    line = accept(line, NULL, NULL);
  } else {
    await("listening");
    EXPECT(connect(line, (struct sockaddr*)&address, sizeof address) == 0);
  }
  MPI_Comm link;
  MPI_Comm_join(line, &link);
  talk_and_part(link, !listens);
}

static int spawn(const char* program, MPI_Comm* link) {
  char* arguments[] = {"child", NULL};
  return MPI_Comm_spawn(program, arguments, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, link, MPI_ERRCODES_IGNORE);
}

static void report(int code) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Error_string(code, text, &length);
  printf("rank %d: %s\n", rank, text);
}

static void stay_alone(void) {
  MPI_Comm half, link;
  MPI_Comm_split(MPI_COMM_WORLD, rank, 0, &half);
  MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, !rank, 5, &link);
  EXPECT(dlopen("libcrypto.so.3", RTLD_LAZY | RTLD_NOLOAD) == NULL);
  MPI_Comm_free(&link);
  MPI_Comm_free(&half);
}

int main(int argc, char** argv) {
  MPI_Comm link;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  record_secret();
  const char* role = argv[1];
  if (strncmp(role, "try_", 4) == 0) {
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    report(strcmp(role, "try_spawn") == 0 ? spawn(argv[0], &link)
                                          : connect_at(strcmp(role, "try_accept") == 0, "third_port", &link));
  } else if (strcmp(role, "parent") == 0) {
    spawn(argv[0], &link);
    talk_and_part(link, 0);
    EXPECT(dlsym(dlopen(NULL, RTLD_LAZY), "EVP_PKEY_new") == NULL);
  } else if (strcmp(role, "child") == 0) {
    MPI_Comm_get_parent(&link);
    talk_and_part(link, 1);
  } else if (strcmp(role, "listen") == 0 || strcmp(role, "dial") == 0) {
    join(strcmp(role, "listen") == 0);
  } else if (strcmp(role, "alone") == 0) {
    stay_alone();
  } else {
    three_jobs(strcmp(role, "hub") == 0, strcmp(role, "late") == 0);
  }
  return MPI_Finalize();
}
