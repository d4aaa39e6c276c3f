/* Lets one of two ranks stay outside MPI until the other has finished. */
#pragma once
#include <unistd.h>

#include "../pace.h"

static inline void stay_outside_until_released(void) {
  for (int naps = 0; unlink("released") != 0; naps++) {
    EXPECT(naps < 20000);
    usleep(1000);
  }
}

static inline void release_the_other(void) { mark("released"); }
