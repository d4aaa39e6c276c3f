// Small tools for the texts that users type.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tessera::plugin {

using Words = std::vector<std::string>;

inline std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n\f\v";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == text.npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  // Not tolower, which follows the user's locale.
  for (char& letter : lower)
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  return lower;
}

// Every piece between separators, empty ones too. `separators` is one character, or a string of them.
std::vector<std::string_view> split(std::string_view text, const auto& separators) {
  std::vector<std::string_view> pieces;
  for (;;) {
    const std::size_t end = text.find_first_of(separators);
    pieces.push_back(text.substr(0, end));
    if (end == text.npos) return pieces;
    text.remove_prefix(end + 1);
  }
}

// The pieces trimmed, without those that are then empty.
inline std::vector<std::string_view> items(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces = split(text, separators);
  for (std::string_view& piece : pieces) piece = trim(piece);
  std::erase(pieces, std::string_view());
  return pieces;
}

// Copies of the pieces that are not empty.
Words words_of(std::string_view text, const auto& separators) {
  Words words;
  for (const std::string_view piece : split(text, separators))
    if (!piece.empty()) words.emplace_back(piece);
  return words;
}

// Empty unless the whole text is a number in that base that fits the type.
template <typename Integer = std::int64_t>
std::optional<Integer> to_integer(std::string_view digits, int base = 10) {
  Integer number = 0;
  const char* const end = digits.data() + digits.size();
  const auto [stop, error] = std::from_chars(digits.data(), end, number, base);
  if (error != std::errc() || stop != end) return std::nullopt;
  return number;
}

// Splits as a shell would, with quotes, backslashes and comments, but expands nothing. Throws
// std::invalid_argument for a quote that is never closed.
inline Words shell_words(std::string_view line) {
  constexpr std::string_view escapable_in_quotes = "\"\\$`";
  Words words;
  bool in_word = false;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (!quote && (letter == ' ' || letter == '\t')) {
      in_word = false;
      continue;
    }
    if (!in_word && letter == '#') break;
    if (!std::exchange(in_word, true)) words.emplace_back();

    const bool escapes = letter == '\\' && at + 1 < line.size() &&
                         (!quote || (quote == '"' && escapable_in_quotes.find(line[at + 1]) != line.npos));
    if (escapes)
      words.back() += line[++at];
    else if (quote ? letter == quote : letter == '"' || letter == '\'')
      quote = quote ? '\0' : letter;
    else
      words.back() += letter;
  }
  if (quote) throw std::invalid_argument(std::string("the quote ") + quote + " is never closed.");
  return words;
}

}  // namespace tessera::plugin
