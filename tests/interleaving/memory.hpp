// Shared memory as C++ promises it, and no stronger.
//
// An atomic word keeps all its stores. A load may see any that is not older than what its thread knows of,
// even one that has yet to be made, and threads learn from each other only by release and acquire. Plain
// accesses that those do not order are a data race. Two things differ from the standard: a load never sees a
// store that depends on running past that load, and a seq_cst access counts only as acquire and release.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

namespace tessera::interleaving::memory {

using Value = std::uint64_t;

struct Order {
  bool acquires = false;
  bool releases = false;
};

struct Word {
  volatile void* address;
  std::size_t bytes;  // 0 for a word of the kernel's, which starts as 0 and needs no memory at its address.
};

inline constexpr const char* data_race = "a data race";

// All zeros when a prelude starts. Accesses elsewhere are not watched.
std::span<std::byte> shared();

void store(Word word, Value value, Order order);

// Reads, and writes what `change` makes of the value, if anything. Waits for a value that `accepts` allows.
using Change = std::function<std::optional<Value>(Value)>;
Value update(Word word, Order order, const Change& change, const std::function<bool(Value)>& accepts = {});

inline Value load(Word word, Order order, const std::function<bool(Value)>& accepts = {}) {
  return update(
      word, order, [](Value) { return std::nullopt; }, accepts);
}

void fence(Order order);

// Comes before the access itself.
void note_plain_access(void* address, std::size_t bytes, bool writes);

// For the explorer.
void clear();
void rewind();  // To the end of the prelude.
std::string history();

}  // namespace tessera::interleaving::memory
