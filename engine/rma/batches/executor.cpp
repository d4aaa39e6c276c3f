#include "engine/rma/batches/executor.hpp"

#include "engine/objects/datatype/device_mover.hpp"
#include "engine/objects/datatype/parameterised.hpp"
#include "runtime/messages.hpp"

namespace tessera::rma {
namespace {

using Kind = Command::Kind;

template <class T>
const T& predefined(std::uintptr_t handle) {
  const T* object = Predefined<T>::find(handle);
  if (object == nullptr) reject_batch();
  return *object;
}

const Datatype& element_of(const Command& command) {
  const auto& element = predefined<Datatype>(command.element);
  if (command.pair_index == 0) return element;
  const Datatype* pair = value_index_type(element, predefined<Datatype>(command.pair_index));
  if (pair == nullptr) reject_batch();
  return *pair;
}

bool accumulates(const Command& command) {
  return command.kind == Kind::accumulate || command.kind == Kind::get_accumulate;
}

}  // namespace

void reject_batch() {
  say_and_end_job("a one-sided command is malformed; do all ranks use the same release of Tessera?");
}

bool writes(const Command& command) {
  if (accumulates(command)) return predefined<Operator>(command.op).operation() != Operation::no_op;
  return command.kind != Kind::get;
}

void Executor::begin(std::span<const std::byte> batch) {
  unread_ = batch;
  answer_.resize(sizeof(AnswerHead));
  error_ = MPI_SUCCESS;
}

void Executor::abandon(int error_class) {
  error_ = error_class;
  unread_ = {};
}

const std::byte* Executor::read(Count bytes) {
  if (bytes < 0 || bytes > std::ssize(unread_)) reject_batch();
  return std::exchange(unread_, unread_.subspan(bytes)).data();
}

Command Executor::next_command() {
  Command command{};
  std::memcpy(&command, read(sizeof command), sizeof command);
  return command;
}

void Executor::copy_segments(const Command& command) {
  if (command.segments < 1 || command.segments > std::ssize(unread_)) reject_batch();
  segments_.resize(command.segments);
  const Count bytes = command.segments * Count{sizeof(Segment)};
  std::memcpy(segments_.data(), read(bytes), bytes);
  Count total = 0;
  for (const Segment& segment : segments_) total += segment.length * segment.count;
  if (total != command.bytes) reject_batch();
}

const std::byte* Executor::take_data(const Command& command) {
  return writes(command) ? read(command.kind == Kind::swap ? 2 * command.bytes : command.bytes) : nullptr;
}

Update Executor::update_of(const Command& command) {
  if (!accumulates(command)) reject_batch();
  return {predefined<Operator>(command.op), element_of(command), take_data(command),
          command.kind == Kind::accumulate ? nullptr : add_to_answer(command.bytes), command.bytes};
}

Swap Executor::swap_of(const Command& command) {
  return {read(command.bytes), read(command.bytes), add_to_answer(command.bytes), command.bytes};
}

void Executor::transfer_through_driver(const Command& command, const SharedTargets& guards, std::byte* base) {
  const auto move = [&](tessera::Direction direction, const std::byte* packed) {
    DeviceMover mover{direction};
    for (const Segment& segment : segments_) {
      mover.add({displaced(base, segment.offset), segment.length, segment.count, segment.stride},
                const_cast<std::byte*>(packed));
      packed += segment.count * segment.length;
    }
    mover.finish();
  };
  const auto gather = [&](std::byte* packed) { move(tessera::Direction::pack, packed); };
  const auto scatter = [&](const std::byte* packed) { move(tessera::Direction::unpack, packed); };

  if (command.bytes > largest_update) reject_batch();
  if (command.kind == Kind::put) {
    scatter(read(command.bytes));
  } else if (command.kind == Kind::get) {
    gather(add_to_answer(command.bytes));
  } else if (command.kind == Kind::swap && command.bytes <= largest_swap) {
    const Swap swap = swap_of(command);
    const BulkAccess guard{guards, guards.own};
    gather(swap.result);
    if (std::memcmp(swap.result, swap.expected, command.bytes) == 0) scatter(swap.replacement);
  } else {
    update_scattered(guards, guards.own, update_of(command), gather, scatter);
  }
}

std::byte* Executor::add_to_answer(Count bytes) {
  answer_.resize(answer_.size() + bytes);
  return answer_.data() + answer_.size() - bytes;
}

std::span<const std::byte> Executor::answer() {
  std::memcpy(answer_.data(), &error_, sizeof error_);
  return answer_;
}

}  // namespace tessera::rma
