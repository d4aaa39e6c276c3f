/* Checks for the cases: the first one that does not hold ends the job. */
#pragma once
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition)                                              \
  do {                                                                 \
    if (!(condition)) {                                                \
      fprintf(stderr, "line %d: expected %s\n", __LINE__, #condition); \
      exit(1);                                                         \
    }                                                                  \
  } while (0)

#define EXPECT_EQ(actual, wanted)                                                              \
  do {                                                                                         \
    long long actual_ = (long long)(actual), wanted_ = (long long)(wanted);                    \
    if (actual_ != wanted_) {                                                                  \
      fprintf(stderr, "line %d: %s is %lld, not %lld\n", __LINE__, #actual, actual_, wanted_); \
      exit(1);                                                                                 \
    }                                                                                          \
  } while (0)

static inline int class_of(int code) {
  MPI_Error_class(code, &code);
  return code;
}

/* The value of a predefined attribute of MPI_COMM_WORLD, which must be set. */
static inline int world_attribute(int key) {
  int *value, flag;
  MPI_Comm_get_attr(MPI_COMM_WORLD, key, &value, &flag);
  EXPECT(flag);
  return *value;
}
