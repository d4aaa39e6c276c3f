// Fits a value of any length and content into a store that takes only short values, perhaps only of text.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::pmi {

struct PieceLimits {
  static constexpr std::size_t least = 8;  // The first piece must hold the value's length.
  std::size_t longest;
  bool text_only;
};

inline constexpr std::size_t longest_whole_value = std::size_t{1} << 30;

std::vector<std::string> cut_into_pieces(std::string_view value, PieceLimits limits);

// Asks for the pieces by number, and for no more than there are. Nothing if one is missing or damaged.
std::optional<std::string> join_pieces(const std::function<std::optional<std::string>(std::size_t)>& piece,
                                       PieceLimits limits);

}  // namespace tessera::pmi
