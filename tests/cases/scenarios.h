/* A program that is a table of scenarios, of which its first argument names one. */
#ifndef SCENARIOS_H
#define SCENARIOS_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition, __LINE__)

static inline void require(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: not so: %s\n", line, condition);
  exit(99);
}

/* Whether the scenario runs between MPI_Init and MPI_Finalize, and at which thread level. */
enum Frame { IN_WORLD, IN_THREADED_WORLD, BARE };

struct Scenario {
  const char* name;
  void (*run)(void);
  enum Frame frame;
};

#define SCENARIO(function, frame) \
  { #function, function, frame }

static int rank, size;

/* The table ends with an entry that has no name. */
static inline int run_scenario(const struct Scenario* scenario, const char* name) {
  while (scenario->name != NULL && strcmp(scenario->name, name) != 0) ++scenario;
  REQUIRE(scenario->name != NULL);
  if (scenario->frame != BARE) {
    int level = scenario->frame == IN_WORLD ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE;
    MPI_Init_thread(NULL, NULL, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  scenario->run();
  if (scenario->frame != BARE) MPI_Finalize();
  return 0;
}

static inline MPI_Comm open_session(MPI_Session* session) {
  MPI_Group group;
  MPI_Comm comm;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session);
  MPI_Group_from_session_pset(*session, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "scenario", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  MPI_Group_free(&group);
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  return comm;
}

#endif
