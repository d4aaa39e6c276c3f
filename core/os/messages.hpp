// Messages to the user, on standard error. A text needs neither the prefix "tessera: " nor a final newline.
#pragma once

#include <fmt/core.h>

#include <string_view>

namespace tessera {

// Writes the text as it is, in one write, so that ranks' lines do not mingle.
void write_to_stderr(std::string_view text);

void say(std::string_view text);
void say_once(std::string_view text);  // Once per job, however many ranks say it.
void say_verbosely(std::string_view framework, std::string_view component, std::string_view text);
[[noreturn]] void say_and_end_job(std::string_view text);

template <typename First, typename... Rest>
void say(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) {
  say(fmt::vformat(format, fmt::make_format_args(first, rest...)));
}

template <typename First, typename... Rest>
void say_once(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) {
  say_once(fmt::vformat(format, fmt::make_format_args(first, rest...)));
}

// What only the pmi framework knows. Until it sets these hooks, a process behaves as if it were alone.
struct MessageHooks {
  bool (*first_to_say)(std::string_view text) = nullptr;
  void (*end_job)(int exit_status) = nullptr;
  int rank = -1;  // For verbose output.
};
MessageHooks& message_hooks();

}  // namespace tessera
