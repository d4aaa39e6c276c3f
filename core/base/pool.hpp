#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
#include <utility>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace tessera {

// Storage for objects of one size. A slot has a stable index and never returns to the system, so a stale
// pointer can still be recognised as one.
class SlotPool {
 public:
  constexpr explicit SlotPool(std::size_t object_bytes)
      : slot_bytes_{sizeof(Header) + (object_bytes + sizeof(Header) - 1) / sizeof(Header) * sizeof(Header)} {}

  void* allocate() {
    if (free_ == nullptr) [[unlikely]]
      grow();
    Header* slot = free_;
    free_ = static_cast<Header*>(slot->link);
    slot->link = this;
    mark_in_use(slot + 1);
    return slot + 1;
  }

  void deallocate(void* object) noexcept {
    Header* slot = static_cast<Header*>(object) - 1;
    slot->link = free_;
    free_ = slot;
    mark_free(object);
  }

  // Whether `object`, which came from some pool, is from this one and in use.
  bool holds(const void* object) const { return header_of(object).link == this; }

  static std::uint32_t index_of(const void* object) { return header_of(object).index; }

  // The object with that index, or null if there is none now.
  void* at(std::uint32_t index) const;
  std::uint32_t capacity() const;  // All indices are below this.

 private:
  struct alignas(16) Header {
    void* link;  // The pool while the slot is in use, and otherwise the next free slot.
    std::uint32_t index;
  };

  static const Header& header_of(const void* object) { return *(static_cast<const Header*>(object) - 1); }
  void grow();

  // AddressSanitizer knows only the chunks, so it is told which objects may be touched.
#ifdef __SANITIZE_ADDRESS__
  void mark_in_use(void* object) const { ASAN_UNPOISON_MEMORY_REGION(object, slot_bytes_ - sizeof(Header)); }
  void mark_free(void* object) const { ASAN_POISON_MEMORY_REGION(object, slot_bytes_ - sizeof(Header)); }
#else
  void mark_in_use(void* /*object*/) const {}
  void mark_free(void* /*object*/) const {}
#endif

  Header* free_ = nullptr;
  std::size_t slot_bytes_;
  std::byte** chunks_ = nullptr;  // Not a vector: a pool must outlive every static destructor.
  std::uint32_t chunk_count_ = 0;
};

// The pool of all objects of type T.
template <class T>
class Pool {
 public:
  template <class... Arguments>
  static T* create(Arguments&&... arguments) {
    void* storage = slots.allocate();
    try {
      return new (storage) T(std::forward<Arguments>(arguments)...);
    } catch (...) {
      slots.deallocate(storage);
      throw;
    }
  }

  static void destroy(T* object) noexcept {
    object->~T();
    slots.deallocate(object);
  }

  static bool holds(const void* object) { return slots.holds(object); }
  static std::uint32_t index_of(const T& object) { return SlotPool::index_of(&object); }
  static T* at(std::uint32_t index) { return static_cast<T*>(slots.at(index)); }
  static std::uint32_t capacity() { return slots.capacity(); }

 private:
  static_assert(alignof(T) <= 16);
  static inline constinit SlotPool slots{sizeof(T)};
};

}  // namespace tessera
