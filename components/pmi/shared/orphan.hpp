#pragma once

#include <unistd.h>

#include <cstdio>

namespace tessera::pmi_shared {

// Any thread may call it, whatever the others are doing. A launcher that ends its job may hang up before it
// kills the ranks, and it gets a moment to do so.
[[noreturn]] inline void end_without_launcher(int rank) {
  ::sleep(1);
  ::dprintf(STDERR_FILENO, "tessera: rank %d ends, because its launcher is gone\n", rank);
  ::_exit(1);
}

}  // namespace tessera::pmi_shared
