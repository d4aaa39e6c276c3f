#include "core/base/variables.hpp"

#include <unistd.h>

#include <algorithm>

namespace tessera {

std::string_view name_in(std::string_view entry) { return entry.substr(0, entry.find('=')); }

std::string_view value_in(std::string_view entry) {
  return entry.substr(std::min(name_in(entry).size() + 1, entry.size()));
}

std::vector<std::string> own_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; entry && *entry; ++entry) entries.emplace_back(*entry);
  return entries;
}

std::optional<std::string> find_variable(const std::vector<std::string>& entries, std::string_view name) {
  const auto entry = std::ranges::find(entries, name, name_in);
  if (entry == entries.end()) return std::nullopt;
  return std::string(value_in(*entry));
}

void unset_variable(std::vector<std::string>& entries, std::string_view name) {
  std::erase_if(entries, [&](const std::string& entry) { return name_in(entry) == name; });
}

void set_variable(std::vector<std::string>& entries, std::string entry) {
  unset_variable(entries, name_in(entry));
  entries.push_back(std::move(entry));
}

}  // namespace tessera
