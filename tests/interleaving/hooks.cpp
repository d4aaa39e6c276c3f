// With -fsanitize=thread the compiler turns every access into a call of one of these, and passes its memory
// order. They stand in for ThreadSanitizer's library, so the product's sources run on the model unchanged.
#include <cstddef>
#include <cstdint>

#include "explorer.hpp"
#include "kernel.hpp"
#include "memory.hpp"

using namespace tessera::interleaving;
using memory::Value;

namespace {

memory::Order order_of(int order) {
  const bool both = order == __ATOMIC_ACQ_REL || order == __ATOMIC_SEQ_CST;
  return {.acquires = (both || order == __ATOMIC_ACQUIRE) && !is_weakened(Weakening::acquire),
          .releases = (both || order == __ATOMIC_RELEASE) && !is_weakened(Weakening::release)};
}

template <class T>
T modify(volatile T* word, int order, auto change) {
  return memory::update({word, sizeof(T)}, order_of(order), [&](Value value) { return T(change(value)); });
}

// The compare-exchange acquires only if it would on failure too. Nothing fails spuriously, since a loop would
// only try again.
template <class T>
bool compare_exchange(volatile T* word, T* expected, T desired, int order, int order_on_failure) {
  const T wanted = *expected;
  const auto change = [=](Value value) {
    return value == wanted ? std::optional<Value>(desired) : std::nullopt;
  };
  *expected = memory::update({word, sizeof(T)},
                             {order_of(order_on_failure).acquires, order_of(order).releases}, change);
  return *expected == wanted;
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ATOMIC_HOOKS(bits, T)                                                                             \
  T __tsan_atomic##bits##_load(volatile T* word, int order) {                                             \
    return memory::load({word, sizeof(T)}, order_of(order));                                              \
  }                                                                                                       \
  void __tsan_atomic##bits##_store(volatile T* word, T value, int order) {                                \
    memory::store({word, sizeof(T)}, value, order_of(order));                                             \
  }                                                                                                       \
  T __tsan_atomic##bits##_exchange(volatile T* word, T value, int order) {                                \
    return modify(word, order, [=](Value) { return value; });                                             \
  }                                                                                                       \
  T __tsan_atomic##bits##_fetch_add(volatile T* word, T addend, int order) {                              \
    return modify(word, order, [=](Value value) { return value + addend; });                              \
  }                                                                                                       \
  T __tsan_atomic##bits##_fetch_sub(volatile T* word, T amount, int order) {                              \
    return modify(word, order, [=](Value value) { return value - amount; });                              \
  }                                                                                                       \
  T __tsan_atomic##bits##_fetch_and(volatile T* word, T mask, int order) {                                \
    return modify(word, order, [=](Value value) { return value & mask; });                                \
  }                                                                                                       \
  T __tsan_atomic##bits##_fetch_or(volatile T* word, T mask, int order) {                                 \
    return modify(word, order, [=](Value value) { return value | mask; });                                \
  }                                                                                                       \
  bool __tsan_atomic##bits##_compare_exchange_strong(volatile T* word, T* expected, T desired, int order, \
                                                     int order_on_failure) {                              \
    return compare_exchange(word, expected, desired, order, order_on_failure);                            \
  }                                                                                                       \
  bool __tsan_atomic##bits##_compare_exchange_weak(volatile T* word, T* expected, T desired, int order,   \
                                                   int order_on_failure) {                                \
    return compare_exchange(word, expected, desired, order, order_on_failure);                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

#define PLAIN_HOOKS(bytes)                                                                     \
  void __tsan_read##bytes(void* address) { memory::note_plain_access(address, bytes, false); } \
  void __tsan_write##bytes(void* address) { memory::note_plain_access(address, bytes, true); }

extern "C" {

ATOMIC_HOOKS(8, std::uint8_t)
ATOMIC_HOOKS(32, std::uint32_t)
ATOMIC_HOOKS(64, std::uint64_t)

PLAIN_HOOKS(1)
PLAIN_HOOKS(2)
PLAIN_HOOKS(4)
PLAIN_HOOKS(8)
PLAIN_HOOKS(16)

void __tsan_read_range(void* address, std::size_t bytes) { memory::note_plain_access(address, bytes, false); }
void __tsan_write_range(void* address, std::size_t bytes) { memory::note_plain_access(address, bytes, true); }

void __tsan_atomic_thread_fence(int order) {
  if (order == __ATOMIC_SEQ_CST) return kernel::full_fence();
  memory::fence(order_of(order));
}

void __tsan_atomic_signal_fence(int) { kernel::compiler_fence(); }

void __tsan_init() {}
void __tsan_func_entry(void*) {}
void __tsan_func_exit(void*) {}
void __tsan_vptr_update(void*, void*) {}
}
