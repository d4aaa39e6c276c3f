/* A Jacobi solver that outlives the death of a rank: the others shrink, spawn a replacement, and go on from
 * their last checkpoint. It checks its result against a serial run.
 *
 *   mpicc survivor.c -o survivor && mpiexec --with-ft ulfm -n 4 ./survivor
 */
#include <mpi.h>

#include <mpi-ext.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

enum { CELLS = 240, STEPS = 2000, STEPS_PER_CHECKPOINT = 100, FATAL_STEP = 1234 };

/* Small enough that every rank keeps all of it. */
struct state {
  double heat[CELLS + 2];
  int step;
  int ranks;
};

static void relax(struct state* state, int first, int end) {
  double next[CELLS + 2];
  for (int cell = first; cell < end; cell++) next[cell] = (state->heat[cell - 1] + state->heat[cell + 1]) / 2;
  memcpy(&state->heat[first], &next[first], (size_t)(end - first) * sizeof *next);
  state->step++;
}

/* Works up to the next checkpoint. Returns an error code as soon as a call fails. */
static int advance(struct state* state, MPI_Comm team, int is_doomed) {
  int rank = 0;
  MPI_Comm_rank(team, &rank);
  const int share = CELLS / state->ranks;
  const int first = 1 + rank * share;
  const int end = first + share;
  const int left = rank > 0 ? rank - 1 : MPI_PROC_NULL;
  const int right = rank + 1 < state->ranks ? rank + 1 : MPI_PROC_NULL;
  double* heat = state->heat;
  do {
    if (is_doomed && state->step == FATAL_STEP) raise(SIGKILL);
    relax(state, first, end);
    int code = MPI_Sendrecv(&heat[first], 1, MPI_DOUBLE, left, 0, &heat[end], 1, MPI_DOUBLE, right, 0, team,
                            MPI_STATUS_IGNORE);
    if (code == MPI_SUCCESS)
      code = MPI_Sendrecv(&heat[end - 1], 1, MPI_DOUBLE, right, 0, &heat[first - 1], 1, MPI_DOUBLE, left, 0,
                          team, MPI_STATUS_IGNORE);
    if (code != MPI_SUCCESS) return code;
  } while (state->step % STEPS_PER_CHECKPOINT != 0);
  return MPI_Allgather(MPI_IN_PLACE, 0, MPI_DOUBLE, &heat[1], share, MPI_DOUBLE, team);
}

/* Both the survivors and their replacements call this. A further death meanwhile ends the job. */
static MPI_Comm unite(MPI_Comm link, int is_replacement, struct state* checkpoint) {
  MPI_Comm team;
  MPI_Intercomm_merge(link, is_replacement, &team);
  MPI_Comm_free(&link);
  MPI_Bcast(checkpoint, sizeof *checkpoint, MPI_BYTE, 0, team);
  return team;
}

static MPI_Comm replace_the_dead(MPI_Comm team, char* program, struct state* checkpoint) {
  MPI_Comm survivors;
  MPI_Comm link;
  int rank = 0;
  int size = 0;
  MPIX_Comm_shrink(team, &survivors);
  MPI_Comm_free(&team);
  MPI_Comm_set_errhandler(survivors, MPI_ERRORS_ARE_FATAL);
  MPI_Comm_rank(survivors, &rank);
  MPI_Comm_size(survivors, &size);
  if (rank == 0)
    printf("replacing %d rank, and going back to step %d\n", checkpoint->ranks - size, checkpoint->step);
  MPI_Comm_spawn(program, MPI_ARGV_NULL, checkpoint->ranks - size, MPI_INFO_NULL, 0, survivors, &link,
                 MPI_ERRCODES_IGNORE);
  MPI_Comm_free(&survivors);
  return unite(link, 0, checkpoint);
}

int main(int argc, char** argv) {
  const struct state start = {.heat = {100}};
  struct state checkpoint = start;
  MPI_Comm team;
  MPI_Comm parent;
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_get_parent(&parent);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int is_doomed = parent == MPI_COMM_NULL && rank == 1;
  if (parent != MPI_COMM_NULL) {
    team = unite(parent, 1, &checkpoint);
  } else {
    MPI_Comm_dup(MPI_COMM_WORLD, &team);
    MPI_Comm_size(team, &checkpoint.ranks);
  }
  if (CELLS % checkpoint.ranks != 0) {
    fprintf(stderr, "the number of ranks must divide %d\n", CELLS);
    MPI_Abort(team, 2);
  }

  while (checkpoint.step < STEPS) {
    struct state state = checkpoint;
    MPI_Comm_set_errhandler(team, MPI_ERRORS_RETURN);
    int is_sound = advance(&state, team, is_doomed) == MPI_SUCCESS;
    /* Only the dead rank's neighbours have noticed. This frees those who wait for them. */
    if (!is_sound) MPIX_Comm_revoke(team);
    if (MPIX_Comm_agree(team, &is_sound) == MPI_SUCCESS && is_sound) {
      checkpoint = state;
    } else {
      team = replace_the_dead(team, argv[0], &checkpoint);
    }
  }

  struct state serial = start;
  while (serial.step < STEPS) relax(&serial, 1, CELLS + 1);
  int is_right = 1;
  for (int cell = 1; cell <= CELLS; cell++) is_right &= serial.heat[cell] == checkpoint.heat[cell];
  MPI_Comm_rank(team, &rank);
  if (rank == 0) puts(is_right ? "the result is right" : "the result is WRONG");
  MPI_Comm_free(&team);
  MPI_Finalize();
  return !is_right;
}
