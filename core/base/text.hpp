// The SDK's text tools, and some that only the runtime needs.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <tessera/text.hpp>
#include <vector>

namespace tessera::mca {

using plugin::items;
using plugin::lower_case;
using plugin::split;
using plugin::to_integer;
using plugin::trim;

std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool remove_prefix(std::string_view& text, std::string_view prefix);
std::string join(std::span<const std::string> pieces, std::string_view separator);
// Pointers to the words and a final null, as in argv.
std::vector<const char*> c_strings(std::span<const std::string> words);

}  // namespace tessera::mca
