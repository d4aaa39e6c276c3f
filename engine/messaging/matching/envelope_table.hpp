#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <memory>
#include <utility>

#include "engine/messaging/protocol/envelope.hpp"

namespace tessera {

// A hash table from envelopes to pointers, with linear probing.
template <class T>
class EnvelopeTable {
 public:
  T* find(const Envelope& key) const { return used_ == 0 ? nullptr : cells_[place_of(key)].value; }

  // Returns what the key has already, or else gives it `value` and returns null.
  T* find_or_add(const Envelope& key, T* value) {
    if (2 * used_ >= capacity_) grow();
    Cell& cell = cells_[place_of(key)];
    if (cell.value != nullptr) return cell.value;
    cell = {key, value};
    ++used_;
    return nullptr;
  }

  // If the key has `old_value`, gives it `new_value` instead; null removes the key.
  void replace(const Envelope& key, const T* old_value, T* new_value) {
    const std::size_t place = place_of(key);
    if (cells_[place].value != old_value) return;
    cells_[place].value = new_value;
    if (new_value == nullptr) close_gap(place);
  }

 private:
  struct Cell {
    Envelope key;
    T* value = nullptr;
  };

  std::size_t home_of(const Envelope& key) const {
    constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
    const std::uint64_t sender =
        static_cast<std::uint64_t>(key.context) * golden_ratio + static_cast<std::uint32_t>(key.source);
    const std::uint64_t mixed = std::rotl(sender * golden_ratio, 32) + static_cast<std::uint32_t>(key.tag);
    return mixed * golden_ratio >> (64 - std::countr_zero(capacity_));
  }

  std::size_t next(std::size_t place) const { return (place + 1) & (capacity_ - 1); }
  std::size_t distance(std::size_t from, std::size_t to) const { return (to - from) & (capacity_ - 1); }

  std::size_t place_of(const Envelope& key) const {
    std::size_t place = home_of(key);
    while (cells_[place].value != nullptr && cells_[place].key != key) place = next(place);
    return place;
  }

  // Moves later cells back, so that no search stops early at the gap.
  void close_gap(std::size_t gap) {
    --used_;
    for (std::size_t place = next(gap); cells_[place].value != nullptr; place = next(place)) {
      if (distance(home_of(cells_[place].key), place) < distance(gap, place)) continue;
      cells_[gap] = std::exchange(cells_[place], {});
      gap = place;
    }
  }

  void grow() {
    const std::size_t larger = std::max<std::size_t>(64, 4 * capacity_);
    const std::unique_ptr<Cell[]> old_cells = std::exchange(cells_, std::make_unique<Cell[]>(larger));
    const std::size_t old_capacity = std::exchange(capacity_, larger);
    for (std::size_t place = 0; place < old_capacity; ++place)
      if (old_cells[place].value != nullptr) cells_[place_of(old_cells[place].key)] = old_cells[place];
  }

  std::unique_ptr<Cell[]> cells_;
  std::size_t capacity_ = 0;
  std::size_t used_ = 0;
};

}  // namespace tessera
