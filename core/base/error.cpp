#include "core/base/error.hpp"

namespace tessera {

const char* Error::what() const noexcept { return message_.c_str(); }

void throw_error(int error_class, fmt::string_view format, fmt::format_args arguments) {
  throw Error(error_class, fmt::vformat(format, arguments));
}

}  // namespace tessera
