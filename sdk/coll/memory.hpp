// Recycled memory for coroutine frames and scratch buffers, so that a collective in a loop neither calls the
// allocator nor touches fresh pages.
#pragma once

#include <bit>
#include <cstddef>
#include <new>
#include <utility>

namespace tessera::plugin {

class Recycler {
 public:
  static void* allocate(std::size_t bytes) {
    if (bytes > largest_kept) return ::operator new(bytes);
    const unsigned size_class = class_of(bytes);
    if (spare[size_class] == nullptr) return ::operator new (std::size_t{1} << size_class);
    kept -= std::size_t{1} << size_class;
    return std::exchange(spare[size_class], spare[size_class]->next);
  }

  static void deallocate(void* memory, std::size_t bytes) noexcept {
    const unsigned size_class = class_of(bytes);
    if (bytes > largest_kept || kept + (std::size_t{1} << size_class) > most_kept)
      return ::operator delete(memory);
    kept += std::size_t{1} << size_class;
    spare[size_class] = new (memory) Block{spare[size_class]};
  }

 private:
  struct Block {
    Block* next;
  };

  static constexpr std::size_t largest_kept = std::size_t{16} << 20;
  static constexpr std::size_t most_kept = 2 * largest_kept;

  // Sizes are rounded up to powers of two, from 64.
  static unsigned class_of(std::size_t bytes) { return std::bit_width((bytes - (bytes != 0 ? 1 : 0)) | 63); }

  static inline constinit Block* spare[std::bit_width(largest_kept)] = {};
  static inline constinit std::size_t kept = 0;
};

// A base for classes whose objects come and go with each collective.
struct Recycled {
  static void* operator new(std::size_t bytes) { return Recycler::allocate(bytes); }
  static void operator delete(void* memory, std::size_t bytes) noexcept {
    Recycler::deallocate(memory, bytes);
  }
};

}  // namespace tessera::plugin
