// Environment variables, as NAME=VALUE entries.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

std::string_view name_in(std::string_view entry);
std::string_view value_in(std::string_view entry);  // Empty if there is no '='.

std::vector<std::string> own_environment();

std::optional<std::string> find_variable(const std::vector<std::string>& entries, std::string_view name);
void unset_variable(std::vector<std::string>& entries, std::string_view name);
// Appends the entry, and removes any earlier one of its name.
void set_variable(std::vector<std::string>& entries, std::string entry);

}  // namespace tessera
