/* A parent and its children. The first argument names what they do; each parent ends by printing "done". */
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../expect.h"

static char* program;
static MPI_Comm parent;
static char* awkward[] = {"child", "two words", "", "a=b;$c\n'", NULL};

static MPI_Info info_of(char** pairs) {
  MPI_Info info;
  MPI_Info_create(&info);
  for (; pairs && pairs[0]; pairs += 2) MPI_Info_set(info, pairs[0], pairs[1]);
  return info;
}

static int try_spawn(const char* command, char** arguments, int count, char** pairs, MPI_Comm* link) {
  MPI_Info info = info_of(pairs);
  int code = MPI_Comm_spawn(command, arguments, count, info, 0, MPI_COMM_SELF, link, MPI_ERRCODES_IGNORE);
  MPI_Info_free(&info);
  return code;
}

static MPI_Comm spawn(char* role, int count, char** pairs) {
  MPI_Comm link;
  EXPECT_EQ(try_spawn(program, (char*[]){role, NULL}, count, pairs, &link), MPI_SUCCESS);
  return link;
}

static void part(MPI_Comm link) {
  MPI_Barrier(link);
  MPI_Comm_disconnect(&link);
}

static void two_commands(void) {
  MPI_Comm link;
  MPI_Info infos[] = {info_of((char*[]){"wdir", "/tmp", "env", "ONE=1 2\nTWO=a=b", "soft", "1:2", NULL}),
                      info_of((char*[]){"path", "nowhere:.", "arch", "any", NULL})};
  EXPECT_EQ(MPI_Comm_spawn_multiple(2, (char*[]){program, "family"}, (char**[]){awkward, awkward},
                                    (int[]){1, 2}, infos, 0, MPI_COMM_SELF, &link, MPI_ERRCODES_IGNORE),
            MPI_SUCCESS);
  part(link);
}

static void check_birth(int argc, char** argv) {
  int rank;
  char folder[4096];
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  EXPECT_EQ(argc, 5);
  for (int index = 1; index < argc; index++) EXPECT(!strcmp(argv[index], awkward[index - 1]));
  EXPECT_EQ(world_attribute(MPI_APPNUM), rank > 0);
  EXPECT_EQ(!strcmp(getcwd(folder, sizeof folder), "/tmp"), rank == 0);
  if (rank == 0) EXPECT(!strcmp(getenv("ONE"), "1 2") && !strcmp(getenv("TWO"), "a=b"));
}

/* arguments: the command, one argument, and pairs of info. A good spawn follows, so nothing is left broken.
 */
static void fail_to_spawn(char** arguments) {
  MPI_Comm link;
  char text[MPI_MAX_ERROR_STRING];
  int length, code = try_spawn(arguments[0], (char*[]){arguments[1], NULL}, 2, arguments + 2, &link);
  EXPECT_EQ(class_of(code), MPI_ERR_SPAWN);
  MPI_Error_string(code, text, &length);
  puts(text);
  part(spawn("part", 1, NULL));
}

static void names(void) {
  char long_name[2000] = "", found[MPI_MAX_PORT_NAME];
  memset(long_name, 'x', sizeof long_name - 1);
  const char *services[] = {"plain", "a b=c;d\n\xc3\xa9", "", long_name}, *port = "any port; =";
  for (int index = 0; index < 4; index++) {
    const char* service = services[index];
    EXPECT_EQ(class_of(MPI_Lookup_name(service, MPI_INFO_NULL, found)), MPI_ERR_NAME);
    EXPECT_EQ(MPI_Publish_name(service, MPI_INFO_NULL, port), MPI_SUCCESS);
    EXPECT_EQ(class_of(MPI_Publish_name(service, MPI_INFO_NULL, "other")), MPI_ERR_SERVICE);
    EXPECT_EQ(class_of(MPI_Unpublish_name(service, MPI_INFO_NULL, "other")), MPI_ERR_SERVICE);
    EXPECT_EQ(MPI_Lookup_name(service, MPI_INFO_NULL, found), MPI_SUCCESS);
    EXPECT(!strcmp(found, port));
    EXPECT_EQ(MPI_Unpublish_name(service, MPI_INFO_NULL, port), MPI_SUCCESS);
    EXPECT_EQ(class_of(MPI_Unpublish_name(service, MPI_INFO_NULL, port)), MPI_ERR_SERVICE);
  }
}

static volatile sig_atomic_t signals;
static void count_signal(int number) { signals += number > 0; }

/* The children inherit a name, and a variable too long for one request; they spawn in turn. */
static void generations(void) {
  static char wide[100000];
  int ends[2];
  memset(wide, 'w', sizeof wide - 1);
  setenv("WIDE", wide, 1);
  signal(SIGCHLD, count_signal);
  EXPECT(pipe(ends) == 0);
  EXPECT_EQ(MPI_Publish_name("elder", MPI_INFO_NULL, "here"), MPI_SUCCESS);
  part(spawn("heir", 2, NULL));
  close(ends[1]);
  EXPECT_EQ(read(ends[0], wide, 1), 0);
  EXPECT(signals == 0 && wait(NULL) < 0 && errno == ECHILD);
}

static void be_heir(void) {
  char found[MPI_MAX_PORT_NAME];
  EXPECT_EQ(strlen(getenv("WIDE")), 99999);
  EXPECT_EQ(getchar(), EOF);
  EXPECT_EQ(MPI_Lookup_name("elder", MPI_INFO_NULL, found), MPI_SUCCESS);
  part(spawn("late", 1, NULL));
}

static long entries_in(const char* format, int pid) {
  char path[64];
  long count = 0;
  snprintf(path, sizeof path, format, pid);
  DIR* folder = opendir(path);
  EXPECT(folder);
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

struct Use {
  long descriptors, mappings, kilobytes, children;
};

static struct Use use_of(int pid) {
  struct Use use = {entries_in("/proc/%d/fd", pid), 0, 0, 0};
  char line[512];
  snprintf(line, sizeof line, "/proc/%d/smaps", pid);
  FILE* file = fopen(line, "r");
  for (long kilobytes; fgets(line, sizeof line, file);)
    if (sscanf(line, "Anonymous: %ld", &kilobytes) == 1) use.mappings++, use.kilobytes += kilobytes;
  fclose(file);
  snprintf(line, sizeof line, "ps -o pid= --ppid %d", pid);
  for (file = popen(line, "r"); fgets(line, sizeof line, file);) use.children++;
  pclose(file);
  return use;
}

/* Compares what this rank and mpiexec use after 10 spawns and after `rounds` more. The last child needs a
 * moment to exit. */
static void soak(int rounds) {
  const int pids[] = {getpid(), getppid()};
  struct Use uses[2][2];
  for (int stage = 0; stage < 2; stage++) {
    const double start = MPI_Wtime();
    for (int round = 0; round < (stage ? rounds : 10); round++) part(spawn("part", 2, NULL));
    printf("%.1f ms a round\n", 1e3 * (MPI_Wtime() - start) / (stage ? rounds : 10));
    while (use_of(pids[1]).children > 1) usleep(10000);
    usleep(200000);
    for (int index = 0; index < 2; index++) uses[stage][index] = use_of(pids[index]);
  }
  for (int index = 0; index < 2; index++) {
    const struct Use before = uses[0][index], after = uses[1][index];
    printf("descriptors %ld to %ld, mappings %ld to %ld, kB %ld to %ld\n", before.descriptors,
           after.descriptors, before.mappings, after.mappings, before.kilobytes, after.kilobytes);
    EXPECT(after.descriptors <= before.descriptors + 2 && after.mappings <= before.mappings + 4);
    EXPECT(after.kilobytes <= before.kilobytes + 128 && after.children <= before.children + 1);
  }
}

static void die_while_spawning(void) {
  char variable[32];
  snprintf(variable, sizeof variable, "PARENT=%d", getpid());
  spawn("patricide", 1, (char*[]){"env", variable, NULL});
}

static void be_child(const char* role, int argc, char** argv) {
  char host[MPI_MAX_PROCESSOR_NAME];
  int length;
  MPI_Get_processor_name(host, &length);
  if (!strcmp(role, "child")) check_birth(argc, argv);
  if (!strcmp(role, "heir")) be_heir();
  if (!strcmp(role, "where"))
    printf("child on %s in a universe of %d\n", host, world_attribute(MPI_UNIVERSE_SIZE));
  part(parent);
  if (!strcmp(role, "abort")) MPI_Abort(MPI_COMM_WORLD, 42);
  if (!strcmp(role, "crash")) raise(SIGKILL);
  if (!strcmp(role, "stay")) pause();
  if (!strcmp(role, "late")) usleep(300000), puts("last words");
}

int main(int argc, char** argv) {
  const char* role = argv[1];
  int rank;
  program = argv[0];
  if (!strcmp(role, "half") && !strcmp(getenv("PMI_RANK"), "1")) return 0;
  if (!strcmp(role, "patricide")) kill(atoi(getenv("PARENT")), SIGKILL), pause();
  MPI_Init(&argc, &argv);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_get_parent(&parent);
  if (parent != MPI_COMM_NULL) {
    be_child(role, argc, argv);
  } else if (rank == 0) {
    if (!strcmp(role, "commands")) two_commands();
    if (!strcmp(role, "fail")) fail_to_spawn(argv + 2);
    if (!strcmp(role, "names")) names();
    if (!strcmp(role, "generations")) generations();
    if (!strcmp(role, "soak")) soak(atoi(argv[2]));
    if (!strcmp(role, "place")) part(spawn("where", atoi(argv[2]), argv + 3));
    if (!strcmp(role, "outlive")) part(spawn(argv[2], 1, NULL)), pause();
    if (!strcmp(role, "perish")) part(spawn("stay", 2, NULL)), raise(SIGKILL);
    if (!strcmp(role, "succumb")) die_while_spawning();
    puts("done");
  }
  if (parent == MPI_COMM_NULL) MPI_Barrier(MPI_COMM_WORLD);
  return MPI_Finalize();
}
