// Recycled memory for coroutine frames and scratch buffers, so that a collective in a loop neither calls the
// allocator nor touches fresh pages. Only the first thread that allocates recycles; others use the
// allocator's own caches, and so share nothing.
#pragma once

#include <atomic>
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
    if (!is_owner() || spare[size_class] == nullptr) return ::operator new (std::size_t{1} << size_class);
    kept -= std::size_t{1} << size_class;
    return std::exchange(spare[size_class], spare[size_class]->next);
  }

  static void deallocate(void* memory, std::size_t bytes) noexcept {
    const unsigned size_class = class_of(bytes);
    if (bytes > largest_kept || !is_owner() || kept + (std::size_t{1} << size_class) > most_kept)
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

  static bool is_owner() {
    void* const self = __builtin_thread_pointer();
    void* current = owner.load(std::memory_order_relaxed);
    return current == self || (current == nullptr && owner.compare_exchange_strong(current, self));
  }

  alignas(64) static inline constinit std::atomic<void*> owner{nullptr};
  alignas(64) static inline constinit Block* spare[std::bit_width(largest_kept)] = {};
  static inline constinit std::size_t kept = 0;
};

// A base for classes whose objects come and go with each collective.
struct Recycled {
  static void* operator new(std::size_t bytes) { return Recycler::allocate(bytes); }
  static void operator delete(void* memory, std::size_t bytes) noexcept {
    Recycler::deallocate(memory, bytes);
  }
};

// The same for a standard container.
template <class T>
struct RecyclingAllocator {
  using value_type = T;

  RecyclingAllocator() = default;
  template <class Other>
  explicit RecyclingAllocator(const RecyclingAllocator<Other>&) {}

  T* allocate(std::size_t count) { return static_cast<T*>(Recycler::allocate(count * sizeof(T))); }
  void deallocate(T* memory, std::size_t count) noexcept { Recycler::deallocate(memory, count * sizeof(T)); }
  bool operator==(const RecyclingAllocator&) const = default;
};

}  // namespace tessera::plugin
