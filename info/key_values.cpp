#include "info/key_values.hpp"

#include <algorithm>

namespace tessera {

void KeyValues::set(std::string_view key, std::string_view value) {
  const auto entry = std::ranges::find(entries_, key, &Entry::key);
  if (entry != entries_.end())
    entry->value = value;
  else
    entries_.push_back({std::string{key}, std::string{value}});
}

void KeyValues::merge(const KeyValues& other) {
  for (const Entry& entry : other) set(entry.key, entry.value);
}

std::optional<std::string_view> KeyValues::get(std::string_view key) const {
  const auto entry = std::ranges::find(entries_, key, &Entry::key);
  if (entry == entries_.end()) return std::nullopt;
  return entry->value;
}

bool KeyValues::erase(std::string_view key) {
  return std::erase_if(entries_, [key](const Entry& entry) { return entry.key == key; }) != 0;
}

}  // namespace tessera
