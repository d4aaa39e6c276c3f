// The one exception that Tessera throws. Entry points catch it and call the error handler.
#pragma once

#include <fmt/core.h>
#include <tessera/abi.h>

#include <exception>
#include <string>
#include <utility>

#include "core/base/format.hpp"

namespace tessera {

class Error : public std::exception {
 public:
  Error(int error_class, std::string message) : error_class_(error_class), message_(std::move(message)) {}

  int error_class() const noexcept { return error_class_; }
  const char* what() const noexcept override;

 private:
  int error_class_;
  std::string message_;
};

[[noreturn, gnu::cold]] void throw_error(int error_class, fmt::string_view format,
                                         fmt::format_args arguments);

// Out of line, so that a check costs its caller one comparison and one call that is never made.
template <typename... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(int error_class, fmt::format_string<Arguments...> format,
                                                 Arguments&&... arguments) {
  throw_error(error_class, format_text(format), fmt::make_format_args(arguments...));
}

}  // namespace tessera
