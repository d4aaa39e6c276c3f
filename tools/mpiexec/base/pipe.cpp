#include "tools/mpiexec/base/pipe.hpp"

#include <cerrno>

namespace tessera::launcher {

std::string_view read_available(Descriptor& source) {
  static char buffer[256 * 1024];
  if (!source) return {};
  const ssize_t bytes = ::read(source.get(), buffer, sizeof buffer);
  if (bytes > 0) return {buffer, static_cast<std::size_t>(bytes)};
  if (bytes == 0 || errno != EAGAIN) source.close();
  return {};
}

}  // namespace tessera::launcher
