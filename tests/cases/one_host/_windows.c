/* usage: windows created|from_alloc_mem|dynamic absent|denied|denied_later|writes_denied|contended */
#include "../deny.h"
#include "_outside.h"

enum { length = 100000 };
static const int one = 1;
static int rank;
static int* memory;
static int own_memory[length];
static int is_dynamic;
static MPI_Aint base; /* Of rank 0's memory, as a displacement. */
static MPI_Win window;

static MPI_Aint at(int place) { return base + place * (MPI_Aint)sizeof(int); }

static void make_window(const char* flavour) {
  memory = own_memory;
  is_dynamic = strcmp(flavour, "dynamic") == 0;
  if (strcmp(flavour, "from_alloc_mem") == 0) MPI_Alloc_mem(sizeof own_memory, MPI_INFO_NULL, &memory);
  memset(memory, 0, sizeof own_memory);
  if (!is_dynamic) {
    MPI_Win_create(memory, sizeof own_memory, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    return;
  }
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_attach(window, memory, sizeof own_memory);
  MPI_Get_address(memory, &base);
  MPI_Bcast(&base, 1, MPI_AINT, 0, MPI_COMM_WORLD);
}

/* Leaves all of the target's memory 0, as it found it. */
static void use_every_operation(void) {
  static int numbers[length];
  static int fetched[length];
  static const int zeros[length];
  for (int place = 0; place < length; place++) numbers[place] = place;
  MPI_Datatype spaced;
  MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
  MPI_Type_commit(&spaced);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);

  MPI_Put(numbers, length / 2, spaced, 0, at(0), length / 2, MPI_INT, window);
  MPI_Put(numbers, length / 4, MPI_INT, 0, at(length / 2), length / 4, spaced, window);
  MPI_Win_flush(0, window);
  MPI_Accumulate(numbers, length, MPI_INT, 0, at(0), length, MPI_INT, MPI_SUM, window);
  MPI_Win_flush(0, window);
  MPI_Get(fetched, length, MPI_INT, 0, at(0), length, MPI_INT, window);
  MPI_Win_flush(0, window);
  for (int place = 0; place < length; place++) {
    const int put = place < length / 2 ? 2 * place : place % 2 == 0 ? (place - length / 2) / 2 : 0;
    EXPECT_EQ(fetched[place], put + place);
  }

  for (int count = 0; count < 1000; count++)
    MPI_Fetch_and_op(&one, &fetched[count], MPI_INT, 0, at(0), MPI_SUM, window);
  MPI_Compare_and_swap(&numbers[7], &numbers[999], &fetched[1000], MPI_INT, 0, at(0), window);
  MPI_Compare_and_swap(&numbers[1001], &numbers[1000], &fetched[1001], MPI_INT, 0, at(0), window);
  MPI_Fetch_and_op(NULL, &fetched[1002], MPI_INT, 0, at(0), MPI_NO_OP, window);
  MPI_Win_flush(0, window);
  for (int count = 0; count < 1003; count++) EXPECT_EQ(fetched[count], count <= 1000 ? count : count - 1);

  MPI_Put(zeros, length, MPI_INT, 0, at(0), length, MPI_INT, window);
  MPI_Win_unlock(0, window);
  MPI_Type_free(&spaced);
}

static int put_one(MPI_Aint displacement) {
  MPI_Win_lock_all(0, window);
  MPI_Put(&one, 1, MPI_INT, 0, displacement, 1, MPI_INT, window);
  return MPI_Win_unlock_all(window);
}

/* There are enough changes for the target's journal to be written anew. */
static void follow_attachments(void) {
  static int later[400];
  MPI_Aint first = 0;
  MPI_Get_address(later, &first);
  MPI_Bcast(&first, 1, MPI_AINT, 0, MPI_COMM_WORLD);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  for (int end = 20; end <= 400; end += 20) {
    for (int place = end - 20; place < end && rank == 0; place++)
      MPI_Win_attach(window, &later[place], sizeof(int));
    if (rank == 0) MPI_Win_detach(window, &later[end - 20]);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
      stay_outside_until_released();
      EXPECT(later[end - 1] == 1 && later[end - 20] == 0);
    } else {
      EXPECT_EQ(put_one(first + (end - 1) * (MPI_Aint)sizeof(int)), MPI_SUCCESS);
      EXPECT_EQ(put_one(first + (end - 20) * (MPI_Aint)sizeof(int)), MPI_ERR_RMA_RANGE);
      release_the_other();
    }
  }
}

static void run_without_the_target(void) {
  if (rank == 0) {
    stay_outside_until_released();
  } else {
    use_every_operation();
    release_the_other();
  }
  MPI_Barrier(MPI_COMM_WORLD);
}

static void run_with_a_late_target(void) {
  if (rank == 0) usleep(50000);
  if (rank == 1) use_every_operation();
  MPI_Barrier(MPI_COMM_WORLD);
}

/* The target comes and goes, so that it carries out some updates and the origins the others. */
static void contend(void) {
  enum { rounds = 3000 };
  static const int ones[8] = {1, 1, 1, 1, 1, 1, 1, 1};
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Win_lock_all(0, window);
  for (int round = 0; round < rounds; round++) {
    const int count = round % 2 == 0 ? 1 : 8;
    MPI_Accumulate(ones, count, MPI_INT, 0, at(0), count, MPI_INT, MPI_SUM, window);
    MPI_Win_flush(0, window);
    for (const double end = MPI_Wtime() + round % 8 * 1e-6; rank == 0 && MPI_Wtime() < end;) continue;
  }
  MPI_Win_unlock_all(window);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) EXPECT(memory[0] == size * rounds && memory[7] == size * rounds / 2);
}

/* MPI_Win_lock_all does not wait for a target that it has yet to use. */
static void lock_all_beside_a_writer(void) {
  if (rank == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1) MPI_Win_lock_all(0, window);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    usleep(20000);
    memory[9] = 5;
    MPI_Win_unlock(0, window);
  } else if (rank == 1) {
    int seen = 0;
    MPI_Get(&seen, 1, MPI_INT, 0, at(9), 1, MPI_INT, window);
    MPI_Win_unlock_all(window);
    EXPECT_EQ(seen, 5);
  }
}

int main(int argc, char** argv) {
  const char* scenario = argv[2];
  if (strcmp(scenario, "denied") == 0) deny_single_copy();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  make_window(argv[1]);
  if (strcmp(scenario, "absent") == 0) {
    if (memory != own_memory) deny_single_copy();
    run_without_the_target();
    if (is_dynamic) follow_attachments();
  } else if (strcmp(scenario, "contended") == 0) {
    contend();
    lock_all_beside_a_writer();
  } else {
    run_with_a_late_target();
    deny(SYS_process_vm_writev);
    if (strcmp(scenario, "writes_denied") != 0) deny(SYS_process_vm_readv);
    run_with_a_late_target();
    contend();
  }
  MPI_Win_free(&window);
  if (memory != own_memory) MPI_Free_mem(memory);
  return MPI_Finalize();
}
