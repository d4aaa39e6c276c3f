// Makes standard output line-buffered as the library is loaded. Into a launcher's pipe or a file, the C
// library would hold some 4 kB back, and lose them at a crash. Fortran's runtime holds nothing back from a
// pipe.
#include <stdio_ext.h>

#include <cstdio>
#include <cstdlib>

namespace tessera {
namespace {

// MPI_Init would be too late: earlier lines count too, and a program's own setvbuf must override this.
[[gnu::constructor]] void buffer_output_by_lines() {
  const bool is_prompt = __flbf(stdout) != 0 || __fbufsize(stdout) == 1;
  const bool runs_under_stdbuf = std::getenv("_STDBUF_O") != nullptr;
  if (is_prompt || runs_under_stdbuf) return;
  // Without a new buffer, glibc's putc would overlook newlines in a stream that has been written to already.
  static constinit char buffer[BUFSIZ];
  std::setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
}

}  // namespace
}  // namespace tessera
