#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tessera {

// Strings by key, in the order in which the keys were first set.
class KeyValues {
 public:
  struct Entry {
    std::string key;
    std::string value;
  };

  void set(std::string_view key, std::string_view value);

  // Sets everything that `other` holds.
  void merge(const KeyValues& other);

  // The view lasts until the next change.
  std::optional<std::string_view> get(std::string_view key) const;

  // Returns whether the key was there.
  bool erase(std::string_view key);

  bool empty() const { return entries_.empty(); }
  std::size_t size() const { return entries_.size(); }
  const Entry& operator[](std::size_t place) const { return entries_[place]; }
  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }

 private:
  std::vector<Entry> entries_;
};

}  // namespace tessera
