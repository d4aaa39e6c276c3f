#include "kernel.hpp"

#include "explorer.hpp"
#include "memory.hpp"

namespace tessera::interleaving::kernel {
namespace {

using memory::Value;

constexpr memory::Order both{.acquires = true, .releases = true};

char order_of_fences;
char interrupts[most_threads];

// Threads that pass through the same point do so in some order, and each sees all that the earlier ones saw.
Value pass_through(void* point, Value addend = 0, memory::Order order = both) {
  return memory::update({point, 0}, order, [addend](Value value) { return value + addend; });
}

void await_above(void* point, Value count) {
  memory::load({point, 0}, both, [count](Value value) { return value > count; });
}

}  // namespace

void full_fence() {
  if (is_weakened(Weakening::fence)) return;
  memory::fence({.acquires = true});
  pass_through(&order_of_fences);
  memory::fence({.releases = true});
}

void compiler_fence() {
  if (!is_weakened(Weakening::compiler_fence)) pass_through(&interrupts[current_thread()]);
}

void membarrier() {
  if (is_weakened(Weakening::membarrier)) return;
  // The caller acquires only at the end, since the other threads are interrupted in no particular order.
  for (int thread = 0; thread < thread_count(); ++thread)
    if (thread != current_thread()) pass_through(&interrupts[thread], 0, {.releases = true});
  memory::fence(both);
}

void futex_wait(std::uint32_t* word, std::uint32_t expected) {
  const Value wakes = pass_through(word);
  if (memory::load({word, sizeof *word}, {}) == expected) await_above(word, wakes);
}

void futex_wake(std::uint32_t* word) {
  if (!is_weakened(Weakening::futex_wake)) pass_through(word, 1);
}

void send_datagram(void* socket) {
  if (!is_weakened(Weakening::send_wakeup)) pass_through(socket, 1);
}

void await_datagram(void* socket) { await_above(socket, 0); }

void drain_datagrams(void* socket) {
  memory::update({socket, 0}, both, [](Value) { return 0; });
}

void lock(void* mutex) {
  memory::update(
      {mutex, 0}, {.acquires = true}, [](Value) { return 1; }, [](Value held) { return held == 0; });
}

void unlock(void* mutex) { memory::store({mutex, 0}, 0, {.releases = true}); }

}  // namespace tessera::interleaving::kernel
