// PMI's wire protocols carry no environment, and cut texts at many characters. A command that they would
// damage travels as the arguments of "mpiexec --tessera-exec", which then becomes that command.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

// Keeps letters, digits and ",.:-". Any other byte becomes '_' and two hexadecimal digits.
std::string escaped(std::string_view text);
std::string unescaped(std::string_view text);

constexpr std::string_view exec_flag = "--tessera-exec";

struct Command {
  std::vector<std::string> words;
  std::string folder;
  std::vector<std::string> environment;  // NAME=VALUE entries to add.

  bool operator==(const Command&) const = default;
};

std::vector<std::string> to_escaped_words(const Command& command);
Command from_escaped_words(std::span<const std::string> words);

// Replaces this process with the command. Throws an Error if it cannot.
[[noreturn]] void execute_escaped(std::span<const std::string> words);

}  // namespace tessera
