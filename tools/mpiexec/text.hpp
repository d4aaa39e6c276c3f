// Reading what users type, and refusing it well.
#pragma once

#include <fmt/core.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/text.hpp"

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
  throw Refusal(status::bad_usage, fmt::vformat(format, fmt::make_format_args(arguments...)));
}

// For a failed system call, as in cannot("make a pipe").
[[noreturn]] void cannot(std::string_view action);

using Words = std::vector<std::string>;

constexpr int most_ranks = 1 << 20;

Words split(std::string_view text, std::string_view separators);  // Leaves out empty pieces.
using mca::lower_case;
std::string printable(std::string text);  // Others' words must not steer the terminal. Keeps newlines.
std::optional<int> to_integer(std::string_view text);
// Refuses anything but a whole number from `least` to most_ranks; `what` begins the message.
int to_count(std::string_view text, std::string_view what, int least = 1);

std::string random_bytes(std::size_t count);  // At most 256.

// " Did you mean ...?", or nothing.
std::string suggestion(std::string_view word, const Words& known);
// "0-3,6", of ascending numbers.
std::string as_ranges(const std::vector<int>& numbers);

// The lines of a text, whichever way they end, and without a byte-order mark.
Words lines_of(std::string_view text);
// The content of a text file, in UTF-8; `kind` names it in a refusal.
std::string read_text_file(const std::string& path, std::string_view kind);

}  // namespace tessera::launcher
