#include "core/base/escaped_command.hpp"

#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "core/base/error.hpp"
#include "core/base/text.hpp"

namespace tessera {
namespace {

// A command is a row of fields. Each begins with one of these, and ends with a zero byte.
constexpr char word_mark = 'w';
constexpr char folder_mark = 'f';
constexpr char variable_mark = 'v';

bool needs_no_escape(char letter) {
  return (letter >= '0' && letter <= '9') || (letter >= 'a' && letter <= 'z') ||
         (letter >= 'A' && letter <= 'Z') || std::string_view(",.:-").find(letter) != std::string_view::npos;
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    if (needs_no_escape(letter))
      result += letter;
    else
      result += fmt::format("_{:02x}", static_cast<unsigned char>(letter));
  }
  return result;
}

std::string unescaped(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    unsigned char byte = 0;
    const bool is_escape = text.size() >= 3 && text[0] == '_' &&
                           std::from_chars(&text[1], text.data() + 3, byte, 16).ptr == text.data() + 3;
    result += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return result;
}

std::vector<std::string> to_escaped_words(const Command& command) {
  std::string fields = folder_mark + command.folder + '\0';
  for (const std::string& word : command.words) fields += word_mark + word + '\0';
  for (const std::string& entry : command.environment) fields += variable_mark + entry + '\0';

  constexpr std::size_t longest_word = 900;  // Launchers read lines of 1024 bytes.
  const std::string text = escaped(fields);
  std::vector<std::string> words;
  for (std::size_t at = 0; at < text.size(); at += longest_word)
    words.push_back(text.substr(at, longest_word));
  return words;
}

Command from_escaped_words(std::span<const std::string> words) {
  const std::string fields = unescaped(mca::join(words, ""));

  Command command;
  for (std::size_t at = 0; at < fields.size(); at += std::strlen(&fields[at]) + 1) {
    if (fields[at] == word_mark) command.words.emplace_back(&fields[at + 1]);
    if (fields[at] == folder_mark) command.folder = &fields[at + 1];
    if (fields[at] == variable_mark) command.environment.emplace_back(&fields[at + 1]);
  }
  return command;
}

void execute_escaped(std::span<const std::string> words) {
  Command command = from_escaped_words(words);
  if (command.words.empty()) fail(MPI_ERR_ARG, "{} is only for MPI_Comm_spawn.", exec_flag);
  if (::chdir(command.folder.c_str()) != 0)
    fail(MPI_ERR_SPAWN, "cannot run in the folder \"{}\": {}.", command.folder, std::strerror(errno));
  for (std::string& entry : command.environment) ::putenv(entry.data());

  const std::vector<const char*> arguments = mca::c_strings(command.words);
  ::execvp(arguments[0], const_cast<char* const*>(arguments.data()));
  fail(MPI_ERR_SPAWN, "cannot run \"{}\": {}.", command.words[0], std::strerror(errno));
}

}  // namespace tessera
