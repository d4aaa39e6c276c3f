// For functions that pass a checked format string on to code that is no template.
#pragma once

#include <fmt/core.h>

namespace tessera {

// fmt 9 has only the conversion, which fmt 12.2 deprecates.
template <typename FormatString>
fmt::string_view format_text(FormatString format) {
#if FMT_VERSION < 100000
  return format;
#else
  return format.get();
#endif
}

}  // namespace tessera
