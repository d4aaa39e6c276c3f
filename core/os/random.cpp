#include "core/os/random.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/base/error.hpp"

namespace tessera {

void fill_randomly(void* start, std::size_t bytes) {
  if (TEMP_FAILURE_RETRY(::getrandom(start, bytes, 0)) != static_cast<ssize_t>(bytes))
    fail(MPI_ERR_OTHER, "cannot get random bytes: {}", std::strerror(errno));
}

}  // namespace tessera
