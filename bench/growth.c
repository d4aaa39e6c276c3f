/* Jobs whose size is an argument, for ./growth to run at one size and at ten times it. Standard C and MPI.
 *
 * usage: growth WORKLOAD SIZE      prints "SECONDS CPU_SECONDS PEAK_MEBIBYTES"
 *
 * Seconds are those of the slowest rank; the other two figures are sums over the ranks. Every workload but
 * "ranks" takes two ranks. Every value that arrives is checked: a wrong one aborts the job.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SENDER, RECEIVER, MIB = 1024 * 1024 };

static int rank, ranks;
static double seconds, cpu_seconds;

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "growth: rank %d: %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void* allocate(size_t count, size_t bytes) {
  void* memory = malloc(count * bytes);
  require(memory != NULL, "no memory is left");
  return memset(memory, 0xff, count * bytes);
}

static void start_clocks(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  seconds = -MPI_Wtime();
  cpu_seconds = -(double)clock() / CLOCKS_PER_SEC;
}

static void stop_clocks(void) {
  seconds += MPI_Wtime();
  cpu_seconds += (double)clock() / CLOCKS_PER_SEC;
}

static double kibibytes_in(const char* path, const char* label) {
  FILE* file = fopen(path, "r");
  require(file != NULL, "cannot read /proc");
  char line[256];
  double found = 0;
  while (fgets(line, sizeof line, file) != NULL)
    if (strncmp(line, label, strlen(label)) == 0) found = strtod(line + strlen(label), NULL);
  fclose(file);
  return found;
}

/* The peak of the resident set, in which a page that several ranks share counts once in all. */
static double peak_mebibytes(void) {
  const char* rollup = "/proc/self/smaps_rollup";
  const double of_others = kibibytes_in(rollup, "Rss:") - kibibytes_in(rollup, "Pss:");
  return (kibibytes_in("/proc/self/status", "VmHWM:") - of_others) / 1024;
}

/* Ranks. The script times the whole job, and the CPU time counts from the start of each process. */

static void use_all_ranks(int size, int unused) {
  (void)unused;
  require(size == ranks, "the job has another size");
  seconds = -MPI_Wtime();
  const int left = (rank + ranks - 1) % ranks;
  int* everyone = allocate(ranks, sizeof(int));
  for (int round = 0; round < 10; ++round) {
    int value = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % ranks, 0, &value, 1, MPI_INT, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    require(value == left, "wrong value in the ring");
    MPI_Allreduce(&rank, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    require(value == ranks * (ranks - 1) / 2, "wrong sum");
    value = rank;
    MPI_Bcast(&value, 1, MPI_INT, round % ranks, MPI_COMM_WORLD);
    require(value == round % ranks, "wrong broadcast");
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Allgather(&rank, 1, MPI_INT, everyone, 1, MPI_INT, MPI_COMM_WORLD);
  for (int other = 0; other < ranks; ++other) require(everyone[other] == other, "wrong allgather");
  free(everyone);
  stop_clocks();
}

/* Requests. Message i has tag i and value i, and receive i is for it, or for its mirror image. */

enum { UNEXPECTED = 1, REVERSED = 2, ANY_SOURCE = 4, ANY_TAG = 8, TESTSOME = 16, TESTALL = 32, WAITANY = 64 };

static void complete(int count, MPI_Request* requests, int options) {
  if (options & TESTSOME) {
    int* indices = allocate(count, sizeof(int));
    for (int left = count, completed = 0; left > 0; left -= completed)
      MPI_Testsome(count, requests, &completed, indices, MPI_STATUSES_IGNORE);
    free(indices);
  }
  for (int done = 0; (options & TESTALL) && !done;) MPI_Testall(count, requests, &done, MPI_STATUSES_IGNORE);
  /* Each call is given the whole array, so the job itself would be quadratic with a call for each request. */
  for (int call = 0, index = 0; (options & WAITANY) && call < 100; ++call)
    MPI_Waitany(count, requests, &index, MPI_STATUS_IGNORE);
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
}

/* A message, and not a barrier: it arrives only after all that were sent before it. */
static void let_other_rank_begin(int tag) { MPI_Send(NULL, 0, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD); }

static void await_other_rank(int tag) {
  MPI_Recv(NULL, 0, MPI_INT, 1 - rank, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static int tag_of(int index, int count, int options) {
  return rank == RECEIVER && (options & REVERSED) ? count - 1 - index : index;
}

static void pend_requests(int count, int options) {
  int* values = allocate(count, sizeof(int));
  MPI_Request* requests = allocate(count, sizeof(MPI_Request));
  const int goes_first = rank == (options & UNEXPECTED ? SENDER : RECEIVER);
  start_clocks();
  if (!goes_first) await_other_rank(count);
  for (int index = 0; index < count; ++index) {
    const int tag = tag_of(index, count, options);
    if (rank == RECEIVER) {
      MPI_Irecv(&values[index], 1, MPI_INT, options & ANY_SOURCE ? MPI_ANY_SOURCE : SENDER,
                options & ANY_TAG ? MPI_ANY_TAG : tag, MPI_COMM_WORLD, &requests[index]);
    } else {
      values[index] = tag;
      MPI_Isend(&values[index], 1, MPI_INT, RECEIVER, tag, MPI_COMM_WORLD, &requests[index]);
    }
  }
  if (goes_first) let_other_rank_begin(count);
  complete(count, requests, options);
  stop_clocks();
  for (int index = 0; index < count; ++index)
    require(values[index] == tag_of(index, count, options), "wrong value in a message");
  free(requests);
  free(values);
}

/* Synchronous sends and receives that match nothing, cancelled from the newest to the oldest. */
static void cancel_requests(int count, int unused) {
  (void)unused;
  MPI_Request* requests = allocate(count, sizeof(MPI_Request));
  start_clocks();
  for (int index = 0; index < count; ++index) {
    if (rank == SENDER) {
      MPI_Issend(NULL, 0, MPI_INT, RECEIVER, 0, MPI_COMM_WORLD, &requests[index]);
    } else {
      MPI_Irecv(NULL, 0, MPI_INT, SENDER, 1, MPI_COMM_WORLD, &requests[index]);
    }
  }
  for (int index = count - 1; index >= 0; --index) MPI_Cancel(&requests[index]);
  for (int index = 0, cancelled = 0; index < count; ++index) {
    MPI_Status status;
    MPI_Wait(&requests[index], &status);
    MPI_Test_cancelled(&status, &cancelled);
    require(cancelled, "a request was not cancelled");
  }
  MPI_Barrier(MPI_COMM_WORLD);
  stop_clocks();
  free(requests);
}

/* Requests that take several steps each. */

enum { ALLREDUCE, SENDRECV };

static void pend_compound_requests(int count, int kind) {
  int* given = allocate(count, sizeof(int));
  int* got = allocate(count, sizeof(int));
  MPI_Request* requests = allocate(count, sizeof(MPI_Request));
  start_clocks();
  for (int index = 0; index < count; ++index) {
    given[index] = index;
    if (kind == ALLREDUCE) {
      MPI_Iallreduce(&given[index], &got[index], 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[index]);
    } else {
      MPI_Isendrecv(&given[index], 1, MPI_INT, 1 - rank, index, &got[index], 1, MPI_INT, 1 - rank, index,
                    MPI_COMM_WORLD, &requests[index]);
    }
  }
  MPI_Waitall(count, requests, MPI_STATUSES_IGNORE);
  stop_clocks();
  for (int index = 0; index < count; ++index)
    require(got[index] == (kind == ALLREDUCE ? ranks : 1) * index, "wrong result of a request");
  free(requests);
  free(got);
  free(given);
}

/* Communicators: all are alive at once, and each carries one sum. */

enum { DUPLICATE, SPLIT };

static void make_communicators(int count, int how) {
  MPI_Comm* communicators = allocate(count, sizeof(MPI_Comm));
  start_clocks();
  for (int index = 0; index < count; ++index) {
    if (how == DUPLICATE) {
      MPI_Comm_dup(MPI_COMM_WORLD, &communicators[index]);
    } else {
      MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &communicators[index]);
    }
  }
  for (int index = 0, sum = 0; index < count; ++index) {
    MPI_Allreduce(&index, &sum, 1, MPI_INT, MPI_SUM, communicators[index]);
    require(sum == index * ranks, "wrong sum");
  }
  for (int index = 0; index < count; ++index) MPI_Comm_free(&communicators[index]);
  stop_clocks();
  free(communicators);
}

/* Datatypes: block i has one to three ints, somewhere in the i-th row of five. */

enum { INDEXED, STRUCTURE, ROW = 5 };

static int length_of(int block) { return 1 + block % 3; }
static int start_of(int block) { return block * ROW + block % 7 % 2; }

static MPI_Datatype make_type(int count, int kind) {
  int* lengths = allocate(count, sizeof(int));
  MPI_Aint* displacements = allocate(count, sizeof(MPI_Aint));
  for (int block = 0; block < count; ++block) {
    lengths[block] = length_of(block);
    displacements[block] = start_of(block) * (MPI_Aint)sizeof(int);
  }
  MPI_Datatype type;
  if (kind == INDEXED) {
    MPI_Type_create_hindexed(count, lengths, displacements, MPI_INT, &type);
  } else {
    MPI_Datatype* types = allocate(count, sizeof(MPI_Datatype));
    for (int block = 0; block < count; ++block) types[block] = block % 2 ? MPI_INT : MPI_UNSIGNED;
    MPI_Type_create_struct(count, lengths, displacements, types, &type);
    free(types);
  }
  free(displacements);
  free(lengths);
  MPI_Type_commit(&type);
  return type;
}

static void pass(void* data, MPI_Count count, MPI_Datatype type) {
  if (rank == SENDER) {
    MPI_Send_c(data, count, type, RECEIVER, 0, MPI_COMM_WORLD);
  } else {
    MPI_Recv_c(data, count, type, SENDER, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

static void send_blocks(int count, int kind) {
  int* data = allocate((size_t)count * ROW, sizeof(int));
  for (int place = 0; rank == SENDER && place < count * ROW; ++place) data[place] = place;
  start_clocks();
  MPI_Datatype type = make_type(count, kind);
  pass(data, 1, type);
  MPI_Type_free(&type);
  stop_clocks();
  for (int place = 0; rank == RECEIVER && place < count * ROW; ++place) {
    const int within = place - start_of(place / ROW);
    require(data[place] == (within >= 0 && within < length_of(place / ROW) ? place : -1), "wrong block");
  }
  free(data);
}

/* One message, of lines of 64 words with `gap` more between them. The size is in mebibytes. */
static void send_long_message(int mebibytes, int gap) {
  enum { LINE = 64 };
  const int64_t lines = (int64_t)mebibytes * MIB / LINE / (int64_t)sizeof(int64_t);
  const int64_t words = lines * (LINE + gap);
  int64_t* data = allocate(words, sizeof(int64_t));
  for (int64_t word = 0; rank == SENDER && word < words; ++word) data[word] = word;
  MPI_Datatype type;
  MPI_Type_vector_c(lines, LINE, LINE + gap, MPI_INT64_T, &type);
  MPI_Type_commit(&type);
  start_clocks();
  pass(data, 1, type);
  stop_clocks();
  for (int64_t start = 0; rank == RECEIVER && start < words; start += LINE + gap)
    for (int word = 0; word < LINE + gap; ++word)
      require(data[start + word] == (word < LINE ? start + word : -1), "wrong word");
  MPI_Type_free(&type);
  free(data);
}

static const struct {
  const char* name;
  void (*run)(int size, int option);
  int option;
} workloads[] = {
    {"ranks", use_all_ranks, 0},
    {"posted", pend_requests, 0},
    {"posted_reversed", pend_requests, REVERSED},
    {"posted_any_source", pend_requests, REVERSED | ANY_SOURCE},
    {"unexpected", pend_requests, UNEXPECTED},
    {"unexpected_reversed", pend_requests, UNEXPECTED | REVERSED},
    {"unexpected_any_source", pend_requests, UNEXPECTED | REVERSED | ANY_SOURCE},
    {"unexpected_any_tag", pend_requests, UNEXPECTED | ANY_SOURCE | ANY_TAG},
    {"testsome", pend_requests, TESTSOME},
    {"testall", pend_requests, TESTALL},
    {"waitany", pend_requests, REVERSED | WAITANY},
    {"cancel", cancel_requests, 0},
    {"isendrecv", pend_compound_requests, SENDRECV},
    {"iallreduce", pend_compound_requests, ALLREDUCE},
    {"duplicate", make_communicators, DUPLICATE},
    {"split", make_communicators, SPLIT},
    {"indexed", send_blocks, INDEXED},
    {"structure", send_blocks, STRUCTURE},
    {"contiguous", send_long_message, 0},
    {"strided", send_long_message, 1},
};

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  require(argc == 3, "usage: growth WORKLOAD SIZE");
  const size_t known = sizeof workloads / sizeof *workloads;
  size_t chosen = 0;
  while (chosen < known && strcmp(workloads[chosen].name, argv[1]) != 0) ++chosen;
  require(chosen < known, "no workload has that name");
  workloads[chosen].run((int)strtol(argv[2], NULL, 10), workloads[chosen].option);

  const double own[] = {cpu_seconds, peak_mebibytes()};
  double sums[2], longest;
  MPI_Allreduce(own, sums, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(&seconds, &longest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  if (rank == 0) printf("%f %f %f\n", longest, sums[0], sums[1]);
  MPI_Finalize();
  return 0;
}
