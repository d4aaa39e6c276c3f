// Reading what users type, and wording messages.
#pragma once

#include <tessera/text.hpp>

#include "tools/mpiexec/base/refusal.hpp"

namespace tessera::launcher {

using plugin::lower_case;
using plugin::shell_words;
using plugin::to_integer;
using plugin::Words;
using plugin::words_of;

constexpr int most_ranks = 1 << 20;

// Replaces control characters but newlines, so that text from elsewhere cannot control the terminal.
std::string printable(std::string text);
// Writes to standard output, and returns the exit status that says whether that worked.
int print(std::string_view text);

// Refuses anything but a whole number from `least` to most_ranks; `what` begins the message.
int to_count(std::string_view text, std::string_view what, int least = 1);

// Refuses an empty path; `what` begins the message. Ranks may run in another folder than mpiexec.
std::string absolute_path(const std::string& path, std::string_view what);

// " Did you mean ...?", or nothing.
std::string suggestion(std::string_view word, const Words& known);
// "0-3,6", of ascending numbers.
std::string as_ranges(const std::vector<int>& numbers);

// With a space for each tab, no-break space and the like.
std::string with_plain_blanks(std::string_view line);
// The lines of a text, whichever way they end, and without a byte-order mark.
Words lines_of(std::string_view text);
// The content of a text file, in UTF-8; `kind` names it in a refusal.
std::string read_text_file(const std::string& path, std::string_view kind);

}  // namespace tessera::launcher
