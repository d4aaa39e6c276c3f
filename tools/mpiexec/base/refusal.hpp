// How mpiexec gives up: with a message for the user, and an exit status.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <string_view>

#include "core/base/format.hpp"

namespace tessera::launcher {

// mpiexec's own exit statuses. They are those of the shell and of timeout(1).
namespace status {
constexpr int failed = 1;
constexpr int bad_usage = 2;
constexpr int timed_out = 124;
constexpr int cannot_execute = 126;
constexpr int not_found = 127;
constexpr int after_signal(int signal) { return 128 + signal; }
}  // namespace status

// Why the job cannot start.
struct Refusal : std::runtime_error {
  Refusal(int exit_status, const std::string& message) : std::runtime_error(message), status(exit_status) {}
  int status;
};

int status_of(const std::exception& error);

template <typename... Arguments>
[[noreturn]] void refuse(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Refusal(status::bad_usage, fmt::vformat(format_text(format), fmt::make_format_args(arguments...)));
}

// For a failed system call, as in cannot("make a pipe").
[[noreturn]] void cannot(std::string_view action);

}  // namespace tessera::launcher
