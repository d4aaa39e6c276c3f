// Small tools for the texts that users type.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::mca {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
bool remove_prefix(std::string_view& text, std::string_view prefix);

// Every piece between separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);
// The trimmed, non-empty pieces between any of the separators.
std::vector<std::string_view> items(std::string_view text, std::string_view separators);
std::string join(std::span<const std::string> pieces, std::string_view separator);

std::optional<std::int64_t> to_integer(std::string_view digits);

// One line of fields with tabs between them, and back. The fields may hold any character.
std::string encode_record(std::span<const std::string> fields);
std::vector<std::string> decode_record(std::string_view line);

}  // namespace tessera::mca
