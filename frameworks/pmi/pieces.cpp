// A value is preceded by its length in four bytes, then cut. Text is base 64, with '-' for '/' and no
// padding.
#include "frameworks/pmi/pieces.hpp"

#include <cstdint>
#include <cstring>
#include <tessera/serialise.hpp>

namespace tessera::pmi {
namespace {

using Length = std::uint32_t;

constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+-";

std::string to_text(std::string_view bytes) {
  std::string text;
  unsigned bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<unsigned char>(byte);
    for (count += 8; count >= 6; count -= 6) text += digits[bits >> (count - 6) & 63];
  }
  if (count > 0) text += digits[bits << (6 - count) & 63];
  return text;
}

std::optional<std::string> from_text(std::string_view text) {
  std::string bytes;
  unsigned bits = 0;
  int count = 0;
  for (const char letter : text) {
    const std::size_t digit = digits.find(letter);
    if (digit == digits.npos) return std::nullopt;
    bits = bits << 6 | static_cast<unsigned>(digit);
    count += 6;
    if (count < 8) continue;
    count -= 8;
    bytes += static_cast<char>(bits >> count);
  }
  return bytes;
}

std::size_t bytes_per_piece(PieceLimits limits) {
  return limits.text_only ? limits.longest / 4 * 3 : limits.longest;
}

}  // namespace

std::vector<std::string> cut_into_pieces(std::string_view value, PieceLimits limits) {
  const std::string whole = plugin::serialise(static_cast<Length>(value.size())).append(value);
  std::vector<std::string> pieces;
  for (std::size_t start = 0; start < whole.size(); start += bytes_per_piece(limits)) {
    const std::string_view bytes = std::string_view(whole).substr(start, bytes_per_piece(limits));
    pieces.push_back(limits.text_only ? to_text(bytes) : std::string(bytes));
  }
  return pieces;
}

std::optional<std::string> join_pieces(const std::function<std::optional<std::string>(std::size_t)>& piece,
                                       PieceLimits limits) {
  std::string whole;
  for (std::size_t number = 0;; ++number) {
    std::optional<std::string> bytes = piece(number);
    if (bytes && limits.text_only) bytes = from_text(*bytes);
    if (!bytes) return std::nullopt;
    whole += *bytes;

    Length length = 0;
    if (whole.size() < sizeof length) return std::nullopt;
    std::memcpy(&length, whole.data(), sizeof length);
    if (whole.size() == sizeof length + length) return whole.substr(sizeof length);
    // Only the last piece may be short: some launchers truncate a value silently.
    if (length > longest_whole_value || whole.size() > sizeof length + length ||
        bytes->size() != bytes_per_piece(limits))
      return std::nullopt;
  }
}

}  // namespace tessera::pmi
