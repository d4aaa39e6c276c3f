/* The calls that create an object in several rounds of messages, each followed by the call that frees it. A
 * spawn starts the same program, whose main must then call `serve_parents`. */
#pragma once

#include <mpi.h>

#include <mpi-ext.h>

#include "../expect.h"

enum Creation {
  CREATED_WINDOW,
  ALLOCATED_WINDOW,
  OPENED_FILE,
  GRAPH,
  SUBGROUP,
  SPLIT,
  INTERCOMM,
  SPAWN,
  CREATIONS
};

static inline int make_window(MPI_Comm comm, int allocated) {
  static int cell;
  void* base = NULL;
  MPI_Win window;
  const int code = allocated ? MPI_Win_allocate(sizeof cell, 1, MPI_INFO_NULL, comm, &base, &window)
                             : MPI_Win_create(&cell, sizeof cell, 1, MPI_INFO_NULL, comm, &window);
  if (code == MPI_SUCCESS) EXPECT_EQ(MPI_Win_free(&window), MPI_SUCCESS);
  return code;
}

static inline int make_file(MPI_Comm comm) {
  MPI_File file;
  int code = MPI_File_open(comm, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  if (code != MPI_SUCCESS) return code;
  code = MPI_File_close(&file);
  EXPECT(file == MPI_FILE_NULL);
  return code;
}

/* Joins the even ranks to the odd ones. A split may fail on some ranks alone, and the rest of their half
 * would wait for them for ever. So the barrier shows that all have their halves, and whoever fails in it can
 * tell the others. */
static inline int make_intercommunicator(MPI_Comm comm, int rank, MPI_Comm* made) {
  MPI_Comm half;
  int code = MPI_Comm_split(comm, rank % 2, 0, &half);
  if (code != MPI_SUCCESS) return code;
  code = MPI_Barrier(comm);
  if (code == MPI_SUCCESS) {
    code = MPI_Intercomm_create(half, 0, comm, 1 - rank % 2, 0, made);
  } else {
    MPIX_Comm_revoke(half);
  }
  MPI_Comm_free(&half);
  return code;
}

static inline int sum_across(MPI_Comm link) {
  int one = 1, sum = 0, others = 0;
  MPI_Comm_set_errhandler(link, MPI_ERRORS_RETURN);
  MPI_Comm_remote_size(link, &others);
  const int code = MPI_Allreduce(&one, &sum, 1, MPI_INT, MPI_SUM, link);
  if (code == MPI_SUCCESS) EXPECT_EQ(sum, others);
  EXPECT_EQ(MPI_Comm_disconnect(&link), MPI_SUCCESS);
  return code;
}

static inline void serve_parents(void) {
  MPI_Comm parents;
  MPI_Comm_get_parent(&parents);
  if (parents == MPI_COMM_NULL) return;
  sum_across(parents);
  exit(MPI_Finalize());
}

static inline int make(enum Creation what, MPI_Comm comm, const char* program, char** arguments) {
  int rank = 0, size = 0, code = MPI_SUCCESS;
  MPI_Comm made;
  MPI_Group group;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &size);
  const int degree = 1, next = (rank + 1) % size;
  switch (what) {
    case CREATED_WINDOW:
    case ALLOCATED_WINDOW:
      return make_window(comm, what == ALLOCATED_WINDOW);
    case OPENED_FILE:
      return make_file(comm);
    case GRAPH:
      code = MPI_Dist_graph_create(comm, 1, &rank, &degree, &next, &degree, MPI_INFO_NULL, 0, &made);
      break;
    case SUBGROUP:
      MPI_Comm_group(comm, &group);
      code = MPI_Comm_create_group(comm, group, 0, &made);
      MPI_Group_free(&group);
      break;
    case SPLIT:
      code = MPI_Comm_split(comm, rank % 2, 0, &made);
      break;
    case INTERCOMM:
      code = make_intercommunicator(comm, rank, &made);
      break;
    default:
      code = MPI_Comm_spawn(program, arguments, 2, MPI_INFO_NULL, size - 1, comm, &made, MPI_ERRCODES_IGNORE);
      return code == MPI_SUCCESS ? sum_across(made) : code;
  }
  return code == MPI_SUCCESS ? MPI_Comm_free(&made) : code;
}
