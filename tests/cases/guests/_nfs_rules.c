/* The standard's rules of consistency, on a mount whose locks do or do not reach the server.
 * It runs in a new folder of the mount, with the first and the last rank on different hosts.
 * usage: nfs_rules {locks|no_locks|crash} ROUNDS */
#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../expect.h"

enum { BLOCK = 100, MOST_RANKS = 8 };

static int rank, size, rounds;

static int is_first(void) { return rank == 0; }
static int is_last(void) { return rank == size - 1; }
static void barrier(void) { MPI_Barrier(MPI_COMM_WORLD); }

/* Errors on the file are fatal. */
static MPI_File open_on(MPI_Comm comm, const char* name, int mode) {
  MPI_File file;
  EXPECT_EQ(MPI_File_open(comm, name, mode, MPI_INFO_NULL, &file), MPI_SUCCESS);
  MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
  return file;
}

static MPI_File create(const char* name) {
  return open_on(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR);
}

/* The standard's way to see what others have written. */
static void sync_barrier_sync(MPI_File file) {
  MPI_File_sync(file);
  barrier();
  MPI_File_sync(file);
}

static void put(MPI_File file, MPI_Offset offset, const char* text) {
  MPI_File_write_at(file, offset, text, (int)strlen(text), MPI_CHAR, MPI_STATUS_IGNORE);
}

/* Whether the file holds just this text. The read passes its end, and must leave the rest of the buffer
 * alone. */
static int holds(MPI_File file, const char* text) {
  char found[64], wanted[sizeof found];
  const int length = (int)strlen(text);
  int count = 0;
  MPI_Status status;
  memset(found, '?', sizeof found);
  for (int i = 0; i < (int)sizeof wanted; i++) wanted[i] = (char)(i < length ? text[i] : '?');
  MPI_File_read_at(file, 0, found, sizeof found, MPI_CHAR, &status);
  MPI_Get_count(&status, MPI_CHAR, &count);
  return count == length && memcmp(found, wanted, sizeof found) == 0;
}

/* Runs one check on all ranks, and names it first so that a failure can be placed. */
#define CHECK(call)                        \
  do {                                     \
    if (is_first()) printf("%s\n", #call); \
    fflush(stdout);                        \
    barrier();                             \
    call;                                  \
  } while (0)

/* Data */

enum Way { INDEPENDENT, NONBLOCKING, COLLECTIVE, NONBLOCKING_COLLECTIVE, SPLIT, ORDERED, WAYS };

/* Moves the share of `owner`, which for ordered accesses must be the caller's own. */
static void move(MPI_File file, enum Way way, int writes, int owner, int interleaves, int* data) {
  MPI_Datatype spaced;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Type_create_resized(MPI_INT, 0, (MPI_Aint)sizeof(int) * (interleaves ? size : 1), &spaced);
  MPI_Type_commit(&spaced);
  const MPI_Offset first = way == ORDERED ? 0 : interleaves ? owner : owner * BLOCK;
  MPI_File_set_view(file, first * (MPI_Offset)sizeof(int), MPI_INT, spaced, "native", MPI_INFO_NULL);
  MPI_Type_free(&spaced);

#define EITHER(write, read, ...) (writes ? write(file, data, __VA_ARGS__) : read(file, data, __VA_ARGS__))
  if (way == INDEPENDENT) EITHER(MPI_File_write, MPI_File_read, BLOCK, MPI_INT, MPI_STATUS_IGNORE);
  if (way == NONBLOCKING) EITHER(MPI_File_iwrite, MPI_File_iread, BLOCK, MPI_INT, &request);
  if (way == COLLECTIVE) EITHER(MPI_File_write_all, MPI_File_read_all, BLOCK, MPI_INT, MPI_STATUS_IGNORE);
  if (way == NONBLOCKING_COLLECTIVE)
    EITHER(MPI_File_iwrite_all, MPI_File_iread_all, BLOCK, MPI_INT, &request);
  if (way == ORDERED)
    EITHER(MPI_File_write_ordered, MPI_File_read_ordered, BLOCK, MPI_INT, MPI_STATUS_IGNORE);
  if (way == SPLIT) {
    EITHER(MPI_File_write_all_begin, MPI_File_read_all_begin, BLOCK, MPI_INT);
    EITHER(MPI_File_write_all_end, MPI_File_read_all_end, MPI_STATUS_IGNORE);
  }
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void expect_share(MPI_File file, enum Way way, int owner, int interleaves, int stamp) {
  int found[BLOCK] = {0};
  move(file, way, 0, owner, interleaves, found);
  for (int i = 0; i < BLOCK; i++) EXPECT_EQ(found[i], stamp + owner * BLOCK + i);
}

/* All shares lie in one page, which each host has read before it writes. Interleaved ones are aggregated when
 * they are collective, and otherwise read with their holes. */
static void neighbours_keep_and_see_each_others_data(int interleaves) {
  MPI_File file = create(interleaves ? "interleaved" : "blocks");
  int own[BLOCK], stamp = 0;
  for (int round = 0; round < rounds; round++) {
    for (enum Way way = 0; way < (interleaves ? ORDERED : WAYS); way++) {
      stamp += MOST_RANKS * BLOCK;
      for (int i = 0; i < BLOCK; i++) own[i] = stamp + rank * BLOCK + i;
      move(file, way, 1, rank, interleaves, own);
      expect_share(file, way == ORDERED ? ORDERED : INDEPENDENT, rank, interleaves, stamp);
      sync_barrier_sync(file);
      expect_share(file, way == ORDERED ? COLLECTIVE : way, (rank + 1) % size, interleaves, stamp);
      sync_barrier_sync(file);
    }
  }
  MPI_File_close(&file);
}

/* Longer than one request to the server, and than the library's own buffers. */
static void a_long_unaligned_block_arrives(int bytes) {
  unsigned char* data = malloc(bytes + 1);
  EXPECT(data != NULL);
  MPI_File file = open_on(MPI_COMM_WORLD, "long", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE);
  for (int i = 1; i <= bytes; i++) data[i] = is_first() ? i % 251 : 0;
  if (is_first()) MPI_File_write_at(file, 3, data + 1, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
  sync_barrier_sync(file);
  if (is_last()) MPI_File_read_at(file, 3, data + 1, bytes, MPI_BYTE, MPI_STATUS_IGNORE);
  for (int i = 1; is_last() && i <= bytes; i++) EXPECT_EQ(data[i], i % 251);
  MPI_File_close(&file);
  EXPECT_EQ(MPI_File_delete("long", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
  free(data);
}

static void separate_opens_keep_and_see_each_others_data(void) {
  MPI_File writer = open_on(MPI_COMM_SELF, "separate", MPI_MODE_CREATE | MPI_MODE_WRONLY);
  MPI_File reader = open_on(MPI_COMM_SELF, "separate", MPI_MODE_RDONLY);
  const char* texts[][3] = {{"ab", "cde", "abcde"}, {"FG", "HIJ", "FGHIJ"}};
  for (int round = 0; round < 2; round++) {
    if (is_first()) put(writer, 0, texts[round][0]);
    if (is_last()) put(writer, 2, texts[round][1]);
    MPI_File_sync(writer);
    barrier();
    MPI_File_sync(reader);
    EXPECT(holds(reader, texts[round][2]));
    barrier();
  }
  MPI_File_close(&writer);
  MPI_File_close(&reader);
}

static void reopening_shows_what_was_closed(int unique) {
  const char* texts[] = {"first", "later"};
  for (int round = 0; round < 2; round++) {
    if (is_last()) {
      MPI_File writer = open_on(MPI_COMM_SELF, "reopened", MPI_MODE_CREATE | MPI_MODE_WRONLY | unique);
      put(writer, 0, texts[round]);
      MPI_File_close(&writer);
    }
    MPI_File reader = open_on(MPI_COMM_WORLD, "reopened", MPI_MODE_RDONLY | unique);
    EXPECT(holds(reader, texts[round]));
    MPI_File_close(&reader);
  }
}

/* Sizes */

static MPI_Offset size_of(MPI_File file) {
  MPI_Offset bytes = -1;
  MPI_File_get_size(file, &bytes);
  return bytes;
}

/* Leaves rank 0's host with an old size in its memory. */
static void last_rank_writes(MPI_File file, MPI_Offset offset, const char* text) {
  sync_barrier_sync(file);
  if (is_last()) put(file, offset, text);
  sync_barrier_sync(file);
}

static void sizes_are_the_servers(void) {
  MPI_Offset position = -1;
  MPI_File file = create("sized");
  last_rank_writes(file, 0, "a");
  EXPECT_EQ(size_of(file), 1);
  last_rank_writes(file, 1, "b");
  MPI_File_seek(file, 0, MPI_SEEK_END);
  MPI_File_get_position(file, &position);
  EXPECT_EQ(position, 2);
  last_rank_writes(file, 2, "c");
  MPI_File_seek_shared(file, 0, MPI_SEEK_END);
  MPI_File_get_position_shared(file, &position);
  EXPECT_EQ(position, 3);

  last_rank_writes(file, 3, "d");
  MPI_File_set_size(file, 3);
  EXPECT_EQ(size_of(file), 3);
  EXPECT(holds(file, "abc"));

  last_rank_writes(file, 3, "DEF");
  MPI_File_preallocate(file, 5);
  EXPECT(holds(file, "abcDEF"));
  last_rank_writes(file, 6, "G");
  MPI_File_preallocate(file, 10000);
  EXPECT_EQ(size_of(file), 10000);
  barrier();
  MPI_File_set_size(file, 7);
  EXPECT(holds(file, "abcDEFG"));

  last_rank_writes(file, 7, "h");
  MPI_File appender = open_on(MPI_COMM_WORLD, "sized", MPI_MODE_WRONLY | MPI_MODE_APPEND);
  MPI_File_write_ordered(appender, "!", is_last(), MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&appender);
  MPI_File_sync(file);
  EXPECT(holds(file, "abcDEFGh!"));
  MPI_File_close(&file);
}

/* Names */

/* While this is set, folders seem unchanged, as on NFS 3 after two changes in one tick of the server's clock.
 */
static int hides_changes_of_folders;

int statx(int folder, const char* path, int flags, unsigned mask, struct statx* status) {
  if (hides_changes_of_folders && path[0] != '\0') flags &= ~AT_STATX_FORCE_SYNC;
  return (int)syscall(SYS_statx, folder, path, flags, mask, status);
}

static void all_miss(const char* name) {
  EXPECT(access(name, F_OK) != 0);
  barrier();
}

static void first_rank_makes(const char* name, const char* text) {
  if (is_first()) {
    MPI_File file = open_on(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY);
    put(file, 0, text);
    MPI_File_close(&file);
  }
  barrier();
}

static void each_finds(const char* name, const char* text) {
  MPI_File file = open_on(MPI_COMM_SELF, name, MPI_MODE_RDONLY);
  EXPECT(holds(file, text));
  MPI_File_close(&file);
  barrier();
}

static void a_missed_file_can_be_created(const char* name, int exclusive, int hidden) {
  all_miss(name);
  hides_changes_of_folders = hidden;
  MPI_File file = open_on(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_WRONLY | exclusive);
  hides_changes_of_folders = 0;
  if (is_last()) put(file, 0, "here");
  MPI_File_close(&file);
  each_finds(name, "here");
}

static void a_rotated_file_is_not_taken_for_the_new_one(void) {
  first_rank_makes("rotated", "old");
  each_finds("rotated", "old");
  if (is_first()) EXPECT(rename("rotated", "rotated.1") == 0);
  hides_changes_of_folders = 1;
  MPI_File file = create("rotated");
  hides_changes_of_folders = 0;
  if (is_last()) put(file, 0, "new");
  MPI_File_close(&file);
  each_finds("rotated", "new");
  each_finds("rotated.1", "old");
}

static void names_are_the_servers(void) {
  MPI_File file;
  all_miss("made");
  first_rank_makes("made", "one");
  each_finds("made", "one");

  if (is_first()) EXPECT(rename("made", "made.old") == 0);
  first_rank_makes("made", "two");
  each_finds("made", "two");
  each_finds("made.old", "one");

  if (is_first()) EXPECT_EQ(MPI_File_delete("made", MPI_INFO_NULL), MPI_SUCCESS);
  barrier();
  EXPECT_EQ(MPI_File_open(MPI_COMM_SELF, "made", MPI_MODE_RDONLY, MPI_INFO_NULL, &file),
            MPI_ERR_NO_SUCH_FILE);
  barrier();
  first_rank_makes("made", "three");
  if (is_last()) EXPECT_EQ(MPI_File_delete("made", MPI_INFO_NULL), MPI_SUCCESS);

  all_miss("taken");
  first_rank_makes("taken", "mine");
  const int exclusively = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY;
  EXPECT_EQ(MPI_File_open(MPI_COMM_SELF, "taken", exclusively, MPI_INFO_NULL, &file), MPI_ERR_FILE_EXISTS);

  all_miss("folder/inside");
  if (is_first()) EXPECT(mkdir("folder", 0777) == 0);
  first_rank_makes("folder/inside", "deep");
  each_finds("folder/inside", "deep");

  char link[64], *target = realpath(".", NULL), path[256];
  snprintf(link, sizeof link, "/tmp/link.%d", getpid());
  snprintf(path, sizeof path, "%s/linked", target);
  free(target);
  EXPECT(symlink(path, link) == 0);
  all_miss(link);
  first_rank_makes("linked", "far");
  each_finds(link, "far");
}

static void a_file_that_one_host_lacks_is_not_made_there(void) {
  MPI_File file;
  const int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY;
  EXPECT_EQ(MPI_File_open(MPI_COMM_WORLD, is_last() ? "stray" : "meant", mode, MPI_INFO_NULL, &file),
            MPI_ERR_NO_SUCH_FILE);
  if (is_last()) EXPECT(access("stray", F_OK) != 0);
}

/* What needs locks */

static void expect_refusal(int code) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  EXPECT_EQ(code, MPI_ERR_UNSUPPORTED_OPERATION);
  MPI_Error_string(code, text, &length);
  EXPECT(strstr(text, "nolock") != NULL);
}

static void without_locks_calls_that_need_them_are_refused(void) {
  int is_atomic = 1;
  MPI_File file = create("unlocked");
  MPI_File_set_errhandler(file, MPI_ERRORS_RETURN);
  expect_refusal(MPI_File_set_atomicity(file, 1));
  MPI_File_get_atomicity(file, &is_atomic);
  EXPECT(!is_atomic);
  expect_refusal(MPI_File_write_shared(file, "x", 1, MPI_CHAR, MPI_STATUS_IGNORE));
  EXPECT_EQ(size_of(file), 0);
  MPI_File_close(&file);

  file = open_on(MPI_COMM_WORLD, "unlocked", MPI_MODE_RDONLY);
  MPI_File_set_atomicity(file, 1);
  MPI_File_close(&file);
  file = open_on(MPI_COMM_SELF, "unlocked", MPI_MODE_RDWR);
  MPI_File_set_atomicity(file, 1);
  if (is_last()) put(file, 0, "alone");
  if (is_last()) EXPECT(holds(file, "alone"));
  MPI_File_close(&file);
}

/* Each write takes a request for every run, and all ranks write the same runs. */
static void atomic_writes_are_seen_whole_and_at_once(void) {
  enum { RUNS = 8 };
  int own[RUNS], found[RUNS];
  MPI_Datatype spaced;
  MPI_File file = create("atomic");
  MPI_Type_create_resized(MPI_INT, 0, 3000, &spaced);
  MPI_Type_commit(&spaced);
  MPI_File_set_view(file, 0, MPI_INT, spaced, "native", MPI_INFO_NULL);
  MPI_Type_free(&spaced);
  MPI_File_set_atomicity(file, 1);
  for (int round = 1; round <= 5 * rounds; round++) {
    for (int i = 0; i < RUNS; i++) own[i] = round * size + rank;
    MPI_File_write_at(file, 0, own, RUNS, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, found, RUNS, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < RUNS; i++) EXPECT_EQ(found[i], found[0]);
    barrier();
    if (is_last()) MPI_File_write_at(file, 0, own, RUNS, MPI_INT, MPI_STATUS_IGNORE);
    barrier();
    MPI_File_read_at(file, 0, found, RUNS, MPI_INT, MPI_STATUS_IGNORE);
    for (int i = 0; i < RUNS; i++) EXPECT_EQ(found[i], round * size + size - 1);
    barrier();
  }
  MPI_File_close(&file);
}

static void the_shared_pointer_gives_each_place_once(void) {
  const int each = 10 * rounds;
  int* times_read = calloc((size_t)each * size, sizeof(int));
  EXPECT(times_read != NULL);
  MPI_File file = create("shared");
  for (int value = rank * each; value < (rank + 1) * each; value++)
    MPI_File_write_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
  sync_barrier_sync(file);
  MPI_File_seek_shared(file, 0, MPI_SEEK_SET);
  for (int i = 0; i < each; i++) {
    int value = -1;
    MPI_File_read_shared(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT(value >= 0 && value < each * size);
    times_read[value]++;
  }
  MPI_Allreduce(MPI_IN_PLACE, times_read, each * size, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  for (int value = 0; value < each * size; value++) EXPECT_EQ(times_read[value], 1);
  MPI_File_close(&file);
  free(times_read);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  rounds = (int)strtol(argv[2], NULL, 10);
  if (strcmp(argv[1], "crash") == 0) {
    create("crashed");
    _Exit(1);
  }
  CHECK(neighbours_keep_and_see_each_others_data(0));
  CHECK(neighbours_keep_and_see_each_others_data(1));
  CHECK(a_long_unaligned_block_arrives(rounds > 1 ? 17000001 : 300001));
  CHECK(separate_opens_keep_and_see_each_others_data());
  CHECK(reopening_shows_what_was_closed(0));
  CHECK(reopening_shows_what_was_closed(MPI_MODE_UNIQUE_OPEN));
  CHECK(sizes_are_the_servers());
  CHECK(a_missed_file_can_be_created("missed", 0, 0));
  CHECK(a_missed_file_can_be_created("missed_exclusively", MPI_MODE_EXCL, 0));
  CHECK(a_missed_file_can_be_created("missed_within_a_tick", 0, 1));
  CHECK(a_rotated_file_is_not_taken_for_the_new_one());
  CHECK(names_are_the_servers());
  CHECK(a_file_that_one_host_lacks_is_not_made_there());
  if (strcmp(argv[1], "locks") == 0) {
    CHECK(atomic_writes_are_seen_whole_and_at_once());
    CHECK(the_shared_pointer_gives_each_place_once());
  } else {
    CHECK(without_locks_calls_that_need_them_are_refused());
  }
  return MPI_Finalize();
}
