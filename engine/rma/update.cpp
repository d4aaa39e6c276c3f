#include "engine/rma/update.hpp"

namespace tessera::rma {
namespace {

// Beyond this many elements, a vector kernel's speed outweighs the cost of exclusive use of the target.
constexpr Count most_atomic_elements = 4;

template <class Word>
Word load(const std::byte* place) {
  Word word;
  std::memcpy(&word, place, sizeof word);
  return word;
}

// Calls `work` with a value of the integer type of that size, if the CPU has atomics for it at `place`.
template <class Work>
[[gnu::always_inline]] inline bool with_word(const std::byte* place, Count bytes, Work work) {
  if ((reinterpret_cast<std::uintptr_t>(place) & static_cast<std::uintptr_t>(bytes - 1)) != 0) return false;
  if (bytes == 8) {
    work(std::uint64_t{});
  } else if (bytes == 4) {
    work(std::uint32_t{});
  } else if (bytes == 2) {
    work(std::uint16_t{});
  } else if (bytes == 1) {
    work(std::uint8_t{});
  } else {
    return false;
  }
  return true;
}

template <class Word>
Word update_word(std::atomic_ref<Word> word, const Update& update, Count offset) {
  const Operation operation = update.op.operation();
  if (operation == Operation::no_op) return word.load();
  const Word operand = load<Word>(update.operands + offset);
  if (operation == Operation::replace) return word.exchange(operand);
  const Family family = update.element.family();
  if (operation == Operation::sum && family == Family::integer) return word.fetch_add(operand);
  Word before = word.load(std::memory_order_relaxed);
  Word after{};
  do {
    reduce(update.op, &operand, &before, &after, 1, update.element);
  } while (!word.compare_exchange_weak(before, after));
  return before;
}

// Pairs with padding must be unpacked for their kernel.
void combine_unpacked(std::byte* values, const Update& update) {
  const auto bytes = static_cast<std::size_t>(update.bytes);
  const Count count = update.bytes / update.element.size;
  const auto room = std::make_unique<std::byte[]>(2 * count * update.element.extent);
  const Buffer left{room.get(), count, &update.element};
  const Buffer right{room.get() + count * update.element.extent, count, &update.element};
  unpack(left, 0, {update.operands, bytes});
  unpack(right, 0, {values, bytes});
  reduce(update.op, left.base, right.base, right.base, count, update.element);
  pack(right, 0, {values, bytes});
}

}  // namespace

void update_packed(std::byte* values, const Update& update) {
  const auto bytes = static_cast<std::size_t>(update.bytes);
  if (update.results != nullptr) std::memcpy(update.results, values, bytes);
  if (update.op.operation() == Operation::no_op) return;
  if (update.op.operation() == Operation::replace) {
    std::memmove(values, update.operands, bytes);
  } else if (update.element.contiguous != 0) {
    reduce(update.op, update.operands, values, values, update.bytes / update.element.size, update.element);
  } else {
    combine_unpacked(values, update);
  }
}

bool update_run(const SharedTargets& shared_targets, Place place, std::byte* start, const Update& update) {
  const Count size = update.element.size;
  const auto by_atomics = [&]<class Word>(Word) {
    const AtomicAccess guard{shared_targets, place};
    for (Count offset = 0; offset < update.bytes; offset += Count{sizeof(Word)}) {
      const Word before =
          update_word(std::atomic_ref{*reinterpret_cast<Word*>(start + offset)}, update, offset);
      if (update.results != nullptr) std::memcpy(update.results + offset, &before, sizeof before);
    }
  };
  if (update.bytes <= most_atomic_elements * size && update.element.contiguous != 0 &&
      with_word(start, size, by_atomics))
    return true;
  const BulkAccess guard{shared_targets, place};
  update_packed(start, update);
  return false;
}

void compare_and_swap(const SharedTargets& shared_targets, Place place, std::byte* value, const Swap& swap) {
  const auto by_atomic = [&]<class Word>(Word) {
    const AtomicAccess guard{shared_targets, place};
    Word before = load<Word>(swap.expected);
    std::atomic_ref{*reinterpret_cast<Word*>(value)}.compare_exchange_strong(before,
                                                                             load<Word>(swap.replacement));
    std::memcpy(swap.result, &before, sizeof before);
  };
  if (with_word(value, swap.bytes, by_atomic)) return;
  const auto bytes = static_cast<std::size_t>(swap.bytes);
  std::byte before[largest_swap];
  const BulkAccess guard{shared_targets, place};
  std::memcpy(before, value, bytes);
  if (std::memcmp(before, swap.expected, bytes) == 0) std::memcpy(value, swap.replacement, bytes);
  std::memcpy(swap.result, before, bytes);
}

}  // namespace tessera::rma
