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

}  // namespace tessera::launcher
