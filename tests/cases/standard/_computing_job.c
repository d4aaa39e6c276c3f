/* Rank 0 starts operations and then stays outside MPI until rank 1 says, by a file, that they are complete.
 * With an argument, both ranks instead wait for a message that nobody sends. */
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "../expect.h"

enum { LENGTH = 1 << 20 };
static int out[LENGTH], in[LENGTH], sums[LENGTH], rank;

static void hand_over(const char* file) {
  if (rank == 1) fclose(fopen(file, "w"));
  for (int tries = 0; access(file, F_OK) != 0; tries++) {
    EXPECT(tries < 2000);
    usleep(10000);
  }
}

static void move_messages_and_collectives(void) {
  MPI_Request requests[3];
  for (int i = 0; i < LENGTH; i++) out[i] = i + rank;
  MPI_Irecv(in, LENGTH, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(out, LENGTH, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Iallreduce(out, sums, LENGTH, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &requests[2]);
  if (rank == 1) MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  hand_over("long.done");
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  EXPECT(in[LENGTH - 1] == LENGTH - rank && sums[LENGTH - 1] == 2 * LENGTH - 1);

  if (rank == 0) MPI_Isend(out, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &requests[0]);
  if (rank == 1) MPI_Recv(in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  hand_over("short.done");
  MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

static void serve_a_window(void) {
  MPI_Win window;
  MPI_Win_create(in, sizeof in, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  if (rank == 1) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Accumulate(out, LENGTH, MPI_INT, 0, 0, LENGTH, MPI_INT, MPI_SUM, window);
    MPI_Win_unlock(0, window);
  }
  hand_over("window.done");
  MPI_Win_free(&window);
  EXPECT(rank == 1 || in[LENGTH - 1] == 2 * LENGTH);
}

static void fork_a_child(void) {
  int status = 1;
  if (fork() == 0) _exit(MPI_Finalized(&status) != MPI_SUCCESS || status);
  wait(&status);
  EXPECT_EQ(status, 0);
}

/* A thread that did not block the signal would take it, and end the process. */
static void keep_a_signal_pending(void) {
  sigset_t set;
  int taken = 0;
  sigemptyset(&set);
  sigaddset(&set, SIGUSR1);
  sigprocmask(SIG_BLOCK, &set, NULL);
  kill(getpid(), SIGUSR1);
  usleep(50000);
  sigwait(&set, &taken);
  EXPECT_EQ(taken, SIGUSR1);
}

static void idle(void) {
  const clock_t before = clock();
  usleep(400000);
  EXPECT(clock() - before < CLOCKS_PER_SEC / 50);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc > 1) MPI_Recv(in, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  fork_a_child();
  move_messages_and_collectives();
  serve_a_window();
  keep_a_signal_pending();
  idle();
  return MPI_Finalize();
}
