#pragma once

#include <fcntl.h>

#include "core/os/descriptor.hpp"
#include "tools/mpiexec/base/text.hpp"

namespace tessera::launcher {

struct Pipe {
  // `purpose` completes "cannot make a pipe for".
  explicit Pipe(std::string_view purpose) {
    int ends[2];
    if (::pipe2(ends, O_CLOEXEC) != 0) cannot(fmt::format("make a pipe for {}", purpose));
    reader = Descriptor(ends[0]);
    writer = Descriptor(ends[1]);
  }

  Descriptor reader;
  Descriptor writer;
};

// Reads once from a nonblocking pipe or socket, and closes it at its end or on an error. The result is empty
// if nothing has come, and lasts until the next call.
std::string_view read_available(Descriptor& source);

}  // namespace tessera::launcher
