/* Long messages from rank 0 to rank 1. The argument names the scenario. */
#include <stddef.h>

#include "../deny.h"
#include "_outside.h"

enum { length = 700001 };
static int rank;

static void fill(int* numbers, int count, int seed) {
  for (int place = 0; place < count; place++) numbers[place] = seed + place;
}

static void expect_filled(const int* numbers, int count, ptrdiff_t stride, int seed) {
  for (int place = 0; place < count; place++) EXPECT_EQ(numbers[place * stride], seed + place);
}

/* Into a plain buffer, into one with gaps, and into one that is too short. */
static void receive_while_sender_computes(int* numbers) {
  MPI_Datatype spaced;
  MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
  MPI_Type_commit(&spaced);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  for (int shape = 0; shape < 3; shape++) {
    if (rank == 0) {
      MPI_Request request;
      fill(numbers, length, shape);
      MPI_Isend(numbers, length, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
      stay_outside_until_released();
      EXPECT_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);
    } else {
      const int count = shape == 2 ? length / 2 : length;
      memset(numbers, 0, sizeof(int) * 2 * length);
      EXPECT_EQ(
          MPI_Recv(numbers, count, shape == 1 ? spaced : MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE),
          shape == 2 ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
      expect_filled(numbers, count, shape == 1 ? 2 : 1, shape);
      EXPECT_EQ(numbers[shape == 1 ? 1 : count], 0);
      release_the_other();
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_Type_free(&spaced);
}

/* The sender comes back while the receiver reads, and at once reuses its buffer and its request. */
static void race(int* numbers) {
  unsigned random = 1;
  for (int round = 0; round < 3000; round++) {
    random = random * 1664525 + 1013904223;
    const int count = 33000 + (int)(random >> 16);
    if (rank == 0) {
      MPI_Request request;
      fill(numbers, count, round);
      MPI_Isend(numbers, count, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
      const double end = MPI_Wtime() + (random >> 8 & 127) * 1e-6;
      while (MPI_Wtime() < end) continue;
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      memset(numbers, 0, sizeof(int) * count);
    } else {
      MPI_Recv(numbers, count, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      expect_filled(numbers, count, 1, round);
    }
  }
}

static long shared_kib(void) {
  char line[128];
  long kib = -1;
  FILE* status = fopen("/proc/self/status", "r");
  while (fgets(line, sizeof line, status) != NULL)
    if (strncmp(line, "RssShmem:", 9) == 0) kib = strtol(line + 9, NULL, 10);
  fclose(status);
  return kib;
}

/* The receiver keeps the sender's memory mapped, which must not keep it in use. */
static void allocate_and_free(void) {
  enum { bytes = 32 << 20 };
  char* own = malloc(bytes);
  for (int round = 0; round < 8; round++) {
    if (rank == 0) {
      char* memory = NULL;
      MPI_Alloc_mem(bytes, MPI_INFO_NULL, &memory);
      memset(memory, round, bytes);
      MPI_Send(memory, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
      MPI_Free_mem(memory);
    } else {
      MPI_Recv(own, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      EXPECT(own[0] == round && own[bytes - 1] == round);
    }
  }
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT(shared_kib() >= 0 && shared_kib() < bytes / 1024);
  free(own);
}

/* Each of the other ranks in turn is the only one that sends to rank 0. */
static void take_turns(void) {
  int size = 0;
  static int numbers[1000];
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int turn = 0; turn < 3 * size; turn++) {
    const int sender = 1 + turn % (size - 1);
    for (int round = 0; round < 2000 && (rank == 0 || rank == sender); round++) {
      const int count = round % 2 == 0 ? 1 : 1000;
      fill(numbers, count, round + rank);
      MPI_Sendrecv_replace(numbers, count, MPI_INT, sender - rank, 0, sender - rank, 0, MPI_COMM_WORLD,
                           MPI_STATUS_IGNORE);
      expect_filled(numbers, count, 1, round + sender - rank);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int* own = malloc(sizeof(int) * 2 * length);
  int* shared = NULL;
  MPI_Alloc_mem(sizeof(int) * 2 * length, MPI_INFO_NULL, &shared);
  if (strcmp(argv[1], "computing_sender") == 0) {
    receive_while_sender_computes(own);
  } else if (strcmp(argv[1], "no_system_call") == 0) {
    deny_single_copy();
    receive_while_sender_computes(shared);
  } else if (strcmp(argv[1], "race") == 0) {
    race(own);
  } else if (strcmp(argv[1], "denied_later") == 0) {
    receive_while_sender_computes(own);
    deny_single_copy();
    race(own);
  } else if (strcmp(argv[1], "allocate_and_free") == 0) {
    allocate_and_free();
  } else {
    EXPECT(strcmp(argv[1], "take_turns") == 0);
    take_turns();
  }
  MPI_Free_mem(shared);
  free(own);
  return MPI_Finalize();
}
