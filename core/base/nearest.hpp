#pragma once

#include <span>
#include <string>
#include <string_view>

namespace tessera {

// The candidate that `word` is most likely a misspelling of; empty if none is close.
std::string nearest_name(std::string_view word, std::span<const std::string> candidates);
std::string nearest_name(std::string_view word, std::span<const std::string_view> candidates);

}  // namespace tessera
