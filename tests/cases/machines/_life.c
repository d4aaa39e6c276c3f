/* Begins or ends its use of MPI in the way that its first argument names. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../expect.h"

static int rank, size, is_forked_child;

static void meet(MPI_Comm comm) {
  int one = 1, sum = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, comm);
  EXPECT_EQ(sum, size);
}

static void finish(void) {
  if (is_forked_child) return;
  meet(MPI_COMM_WORLD);
  MPI_Finalize();
  if (rank == 0) printf("right on %d\n", size);
}

static void linger(void) { sleep(1); }

/* Sums over each process set that has this rank. The set's first member prints its size. */
static void run_session(void) {
  MPI_Session session;
  int count = 0;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
  for (int set = 0; set < count; set++) {
    char name[MPI_MAX_PSET_NAME_LEN];
    int length = sizeof name;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, set, &length, name);
    MPI_Group_from_session_pset(session, name, &group);
    MPI_Group_rank(group, &rank);
    if (rank != MPI_UNDEFINED) {
      MPI_Comm_create_from_group(group, name, MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
      meet(comm);
      if (rank == 0) printf("%s has %d\n", name, size);
      MPI_Comm_free(&comm);
    }
    MPI_Group_free(&group);
  }
  MPI_Session_finalize(&session);
}

/* The only signal handler allowed is the one that reports crashes. */
static void expect_no_handlers(void) {
  for (int number = 1; number < 32; number++) {
    struct sigaction action;
    sigaction(number, NULL, &action);
    Dl_info owner = {0};
    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) continue;
    EXPECT(number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGABRT);
    EXPECT(dladdr((void*)action.sa_handler, &owner) != 0 && strstr(owner.dli_fname, "libmpi_abi") != NULL);
  }
}

/* The second child gets the environment as it was before MPI_Init. */
static void start_children(char** environment) {
  char* arguments[] = {"./job", NULL};
  int status = 0;
  is_forked_child = fork() == 0;
  if (is_forked_child) exit(0);
  wait(NULL);
  EXPECT_EQ(system("./job"), 0);
  if (fork() == 0) _exit(execve(arguments[0], arguments, environment));
  wait(&status);
  EXPECT_EQ(status, 0);
}

int main(int argc, char** argv, char** environment) {
  const char* way = argc > 1 ? argv[1] : "";
  static char* copy[1000];
  for (int i = 0; i < 999 && environment[i]; i++) copy[i] = strdup(environment[i]);
  if (!strcmp(way, "undumpable")) prctl(PR_SET_DUMPABLE, 0);
  if (!strcmp(way, "sessions"))
    for (int round = 0; round < 2; round++) run_session();

  if (!strcmp(way, "lingers1")) atexit(linger);
  atexit(finish);
  MPI_Init(NULL, NULL);
  meet(MPI_COMM_WORLD);
  expect_no_handlers();
  if (!strcmp(way, "children") && rank == 1) start_children(copy);
  if (!strcmp(way, "abort") && rank == 1) MPI_Abort(MPI_COMM_WORLD, 42);
  if (!strcmp(way, "killed") && rank == 1) raise(SIGKILL);
  if (!strcmp(way, "vanishes1")) {
    finish();
    _exit(0);
  }
  if (!strcmp(way, "orphan")) {
    dprintf(fileno(fopen("ranks", "a")), "%d\n", getpid());
    meet(MPI_COMM_WORLD);
    if (rank == 0) kill(getppid(), SIGKILL);
    for (;;) meet(MPI_COMM_WORLD);
  }
  return 0;
}
