#include "tools/mpiexec/base/refusal.hpp"

#include <cerrno>
#include <cstring>

namespace tessera::launcher {

int status_of(const std::exception& error) {
  const auto* refusal = dynamic_cast<const Refusal*>(&error);
  return refusal ? refusal->status : status::failed;
}

void cannot(std::string_view action) {
  const int error = errno;
  const char* advice = error == EMFILE
                           ? " Each rank needs up to three descriptors; raise the limit with \"ulimit -n\"."
                       : error == EAGAIN ? " Ask for fewer ranks, or raise the limit with \"ulimit -u\"."
                                         : "";
  throw Refusal(status::failed, fmt::format("cannot {}: {}.{}", action, std::strerror(error), advice));
}

}  // namespace tessera::launcher
