// Storage for objects that handles point to. A slot has a stable index and never returns to the system, so a
// stale pointer can still be recognised as one.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <new>
#include <tessera/assert.hpp>
#include <utility>

#include "core/base/hash.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(start, bytes) void()
#define ASAN_UNPOISON_MEMORY_REGION(start, bytes) void()
#endif

namespace tessera {

// The free slots of one pool. Each holds the address of the next in place of an object.
struct FreeList {
  void* first = nullptr;
};

// Comes just before each object.
struct alignas(16) SlotHeader {
  FreeList* owner;
  std::uint32_t index;
  std::uint32_t stamp;  // Names the object's type, and is 0 while the slot is free.

  static SlotHeader& of(const void* object) {
    return *(static_cast<SlotHeader*>(const_cast<void*>(object)) - 1);
  }
};

// All slots of one type, whichever pools own them. Any threads may use it at once.
class SlotDirectory {
 public:
  constexpr explicit SlotDirectory(std::size_t object_bytes)
      : object_bytes_{(object_bytes + sizeof(SlotHeader) - 1) / sizeof(SlotHeader) * sizeof(SlotHeader)} {}

  void refill(FreeList& empty);

  // The object with that index, or null if there is none now.
  void* at(std::uint32_t index) const;
  std::uint32_t capacity() const;  // All indices are below this.

 private:
  std::size_t object_bytes_;
  std::mutex growth_;
  // Not a vector: readers take no lock, and the directory must outlive every static destructor.
  std::atomic<std::byte**> chunks_ = nullptr;
  std::atomic<std::uint32_t> chunk_count_ = 0;
};

// Makes objects of type T. There may be several pools of one type; each must outlive its objects.
template <class T>
class Pool {
 public:
  constexpr Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  template <class... Arguments>
  T* create(Arguments&&... arguments) {
    void* storage = allocate();
    try {
      return new (storage) T(std::forward<Arguments>(arguments)...);
    } catch (...) {
      deallocate(storage);
      throw;
    }
  }

  static void destroy(T* object) noexcept {
    object->~T();
    deallocate(object);
  }

  // Whether `object`, which came from a pool of any type, is a T that is in use.
  static bool holds(const void* object) { return SlotHeader::of(object).stamp == stamp(); }

  static std::uint32_t index_of(const T& object) { return SlotHeader::of(&object).index; }
  static T* at(std::uint32_t index) { return static_cast<T*>(directory.at(index)); }
  static std::uint32_t capacity() { return directory.capacity(); }

 private:
  // Differs for each T, since __PRETTY_FUNCTION__ includes the name of T.
  static consteval std::uint32_t stamp() {
    return static_cast<std::uint32_t>(stable_hash(__PRETTY_FUNCTION__)) | 1U;
  }

  // AddressSanitizer knows only the chunks, so it is told which objects may be touched.
  void* allocate() {
    static_assert(alignof(T) <= alignof(SlotHeader));
    if (free_.first == nullptr) [[unlikely]]
      directory.refill(free_);
    void* storage = free_.first;
    ASAN_UNPOISON_MEMORY_REGION(storage, sizeof(T));
    free_.first = *static_cast<void**>(storage);
    SlotHeader::of(storage).stamp = stamp();
    return storage;
  }

  static void deallocate(void* storage) noexcept {
    SlotHeader& header = SlotHeader::of(storage);
    TESSERA_ASSERT(header.stamp == stamp(), "an object is freed once, and as its own type");
    header.stamp = 0;
    new (storage) void* {std::exchange(header.owner->first, storage)};
    ASAN_POISON_MEMORY_REGION(storage, sizeof(T));
  }

  static inline constinit SlotDirectory directory{sizeof(T)};
  FreeList free_;
};

}  // namespace tessera
