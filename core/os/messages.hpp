// Messages to the user, on standard error. A text needs neither the prefix "tessera: " nor a final newline.
#pragma once

#include <fmt/core.h>

#include <string_view>

#include "core/base/format.hpp"

namespace tessera {

// Writes the text as it is, in one write, so that ranks' lines do not mingle.
void write_to_stderr(std::string_view text);

// It names the marks of call sites.
void say(std::string_view text);

// False if this process has been asked about that text before.
bool is_new_message(std::string_view text);

// Names the speaker: by its rank once that is set, and until then by its pid.
void say_verbosely(std::string_view framework, std::string_view component, std::string_view text);
inline constinit int rank_in_messages = -1;

template <typename First, typename... Rest>
void say(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) {
  say(fmt::vformat(format_text(format), fmt::make_format_args(first, rest...)));
}

}  // namespace tessera
