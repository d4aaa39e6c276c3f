// Reads a batch, and carries out those of its commands that only touch memory.
#pragma once

#include <span>
#include <vector>

#include "engine/rma/batches/commands.hpp"
#include "engine/rma/memory/update.hpp"

namespace tessera::rma {

[[noreturn]] void reject_batch();

class Executor {
 public:
  void begin(std::span<const std::byte> batch);
  bool has_commands() const { return !unread_.empty(); }
  void abandon(int error_class);
  void note_error(int error_class) { error_ = error_class; }  // The later commands still run.

  Command next_command();
  // For a command that has segments. `offers(offset, bytes)` says whether the window holds those bytes.
  template <class Offers>
  bool read_segments(const Command& command, Offers offers);
  std::span<const Segment> segments() const { return segments_; }

  // `at(offset)` gives the address of a run. A command that is not `offered` still consumes its data, and
  // adds as many bytes to the answer as the origin expects.
  template <class At>
  void transfer(const Command& command, bool offered, const SharedTargets& guards, At at);

  // The same for an offered command, in a window that has memory on a device. It throws if the driver fails.
  void transfer_through_driver(const Command& command, const SharedTargets& guards, std::byte* base);

  // Carries out a whole batch of such commands.
  template <class Offers, class At>
  void run(std::span<const std::byte> batch, const SharedTargets& guards, Offers offers, At at) {
    for (begin(batch); has_commands();) {
      const Command command = next_command();
      transfer(command, read_segments(command, offers), guards, at);
    }
  }

  // These two take the data of a command whose segments have been read. It is null if there is none.
  const std::byte* take_data(const Command& command);
  Update update_of(const Command& command);

  // Calls move(at(offset), bytes) for the runs of that command.
  template <class At, class Move>
  void for_each_run(At at, Move move) const {
    for (const Segment& segment : segments_)
      for (Count run = 0; run < segment.count; ++run)
        move(at(segment.offset + run * segment.stride), static_cast<std::size_t>(segment.length));
  }

  std::byte* add_to_answer(Count bytes);
  std::span<const std::byte> answer();  // With its head. It lasts until `begin`.

 private:
  const std::byte* read(Count bytes);
  void copy_segments(const Command& command);
  Swap swap_of(const Command& command);

  std::span<const std::byte> unread_;
  std::vector<Segment> segments_;
  std::vector<std::byte> answer_;
  AnswerHead error_ = MPI_SUCCESS;
};

// Whether the command changes the target's memory, or may.
bool writes(const Command& command);

template <class Offers>
bool Executor::read_segments(const Command& command, Offers offers) {
  copy_segments(command);
  bool offered = true;
  for (const Segment& segment : segments_) {
    const Count reach = (segment.count - 1) * segment.stride;
    if (offers(segment.offset + std::min<Count>(reach, 0), std::abs(reach) + segment.length)) continue;
    for (Count run = 0; run < segment.count; ++run)
      offered &= offers(segment.offset + run * segment.stride, segment.length);
  }
  if (!offered) error_ = MPI_ERR_RMA_RANGE;
  return offered;
}

template <class At>
void Executor::transfer(const Command& command, bool offered, const SharedTargets& guards, At at) {
  using Kind = Command::Kind;
  const auto gather = [&](std::byte* packed) {
    for_each_run(at, [&](const std::byte* run, std::size_t length) {
      plugin::copy_bytes(std::exchange(packed, packed + length), run, length);
    });
  };
  const auto scatter = [&](const std::byte* packed) {
    for_each_run(at, [&](std::byte* run, std::size_t length) {
      plugin::copy_bytes(run, std::exchange(packed, packed + length), length);
    });
  };

  if (command.bytes > largest_update) reject_batch();
  if (command.kind == Kind::put) {
    const std::byte* data = read(command.bytes);
    if (offered) scatter(data);
  } else if (command.kind == Kind::get) {
    std::byte* data = add_to_answer(command.bytes);
    if (offered) gather(data);
  } else if (command.kind == Kind::swap && command.bytes <= largest_swap) {
    const Swap swap = swap_of(command);
    if (offered) compare_and_swap(guards, guards.own, at(segments_.front().offset), swap);
  } else {
    const Update update = update_of(command);
    if (offered && segments_.front().length == update.bytes) {
      update_run(guards, guards.own, at(segments_.front().offset), update);
    } else if (offered) {
      update_scattered(guards, guards.own, update, gather, scatter);
    }
  }
}

}  // namespace tessera::rma
