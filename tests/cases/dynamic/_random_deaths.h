/* Numbers that follow from a seed, and a death at a given moment. */
#pragma once

#include <signal.h>
#include <time.h>

#include "../expect.h"

static unsigned long long state;

static inline int draw(int limit) {
  state = state * 6364136223846793005ULL + 1442695040888963407ULL;
  return (int)((state >> 33) % (unsigned)limit);
}

/* A timer's signal strikes at any instruction, inside the library too. */
static inline void die_after(long microseconds) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  const struct itimerspec when = {.it_value = {0, 1000 * microseconds + 1}};
  timer_t timer;
  EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &when, NULL) == 0);
}
