#include "core/base/nearest.hpp"

#include <algorithm>
#include <cctype>
#include <vector>

namespace tessera {
namespace {

bool alike(unsigned char left, unsigned char right) {
  const auto fold = [](unsigned char letter) { return letter == '-' ? '_' : std::tolower(letter); };
  return fold(left) == fold(right);
}

// Counts insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> before_last(to.size() + 1), last(to.size() + 1), row(to.size() + 1);
  for (std::size_t j = 0; j <= to.size(); ++j) row[j] = j;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (alike(from[i - 1], to[j - 1]) ? 0 : 1)});
      if (i > 1 && j > 1 && alike(from[i - 1], to[j - 2]) && alike(from[i - 2], to[j - 1]))
        row[j] = std::min(row[j], before_last[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string nearest_name(std::string_view word, std::span<const std::string_view> candidates) {
  std::string_view nearest;
  std::size_t to_beat = std::max<std::size_t>(2, word.size() / 3) + 1;
  for (const std::string_view candidate : candidates) {
    if (word.size() >= candidate.size() + to_beat) continue;  // The distance is at least the difference.
    const std::size_t distance = edit_distance(word, candidate);
    if (distance < to_beat && distance < candidate.size()) {
      nearest = candidate;
      to_beat = distance;
    }
  }
  return std::string(nearest);
}

std::string nearest_name(std::string_view word, std::span<const std::string> candidates) {
  return nearest_name(word, std::vector<std::string_view>(candidates.begin(), candidates.end()));
}

}  // namespace tessera
