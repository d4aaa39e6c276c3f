// Where an origin lays out one batch for a neighbour. The target carries it out if it claims it in time, and
// otherwise the origin takes it back.
#pragma once

#include <atomic>
#include <optional>
#include <span>

#include "engine/objects/communicator/communicator.hpp"

namespace tessera::rma {

// In shared memory, one for each process. All zeros at first.
class Outbox {
 public:
  using Bytes = std::span<const std::byte>;

  static constexpr std::size_t capacity = 36 * 1024;  // Of the batch, and of the answer.

  // Null if the memory cannot be mapped.
  static Outbox* of(Process neighbour);

  // For the origin. After a post, it must wait until `take_back` succeeds or there is an answer.
  void post(Process target, ContextId window, Bytes batch);
  bool take_back();
  std::optional<Bytes> answer() const;

  // For a target. Empty unless a batch for that window waits; otherwise `reply` must follow.
  std::optional<Bytes> claim(Process target, ContextId window);
  void reply(Bytes answer);

 private:
  // Odd while a batch waits. Whoever makes it even has that batch.
  alignas(128) std::atomic<std::uint64_t> ticket_;
  std::atomic<ContextId> window_;
  std::atomic<std::uint32_t> target_;
  std::uint32_t batch_bytes_;
  std::byte batch_[capacity];

  // The origin polls these, so they lie apart from what the target works on.
  alignas(128) std::atomic<std::uint64_t> answered_ticket_;
  std::uint64_t answer_bytes_;
  std::byte answer_[capacity];

  alignas(128) std::uint64_t awaited_ticket_;  // Only the origin uses it.
};

}  // namespace tessera::rma
