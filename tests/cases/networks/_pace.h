/* Files by which a program and its case wait for each other. */
#pragma once
#include <unistd.h>

#include "../expect.h"

static inline void mark(const char* name) {
  FILE* file = fopen(name, "w");
  EXPECT(file != NULL && fclose(file) == 0);
}

static inline void await(const char* name) {
  while (access(name, F_OK) != 0) usleep(10000);
}
