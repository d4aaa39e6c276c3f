/* Files by which programs and their case wait for each other. */
#pragma once
#include <unistd.h>

#include "expect.h"

static inline void mark(const char* name) {
  FILE* file = fopen(name, "w");
  EXPECT(file != NULL && fclose(file) == 0);
}

static inline void await(const char* name) {
  while (access(name, F_OK) != 0) usleep(10000);
}

/* The file appears whole or not at all. */
static inline void write_line(const char* name, const char* text) {
  char draft[64];
  snprintf(draft, sizeof draft, "%s.new", name);
  FILE* file = fopen(draft, "w");
  EXPECT(file != NULL && fputs(text, file) >= 0 && fclose(file) == 0 && rename(draft, name) == 0);
}

/* Waits until the file exists. */
static inline void read_line(const char* name, char* text, int room) {
  await(name);
  FILE* file = fopen(name, "r");
  EXPECT(file != NULL && fgets(text, room, file) != NULL && fclose(file) == 0);
}
