// Context ids, which are unique in the job by construction and so never need to be reused or negotiated.
//
// Each process has a space of its own to cut blocks from. All ranks of a communicator hold the same block and
// make their children in the same order, so they pick the same ids without communicating.
#pragma once

#include <cstdint>

#include "core/base/object.hpp"

namespace tessera {

// Tells one communicator's messages from all others'. Never used twice.
enum class ContextId : std::uint64_t {};

// A communicator's classes of message, which never match each other. They take an id's lowest bits.
enum class Traffic : std::uint8_t {
  user,
  collective,
  bootstrap,
  partition_match,
  partition_data,
  // Nobody posts receives for the following. They go to a TrafficHandler.
  one_sided,
  agreement,
  note,  // Of --check. The sender's Peer keeps the latest one.
};
inline constexpr unsigned traffic_bits = 3;

constexpr Traffic traffic_of(ContextId context) {
  return static_cast<Traffic>(static_cast<std::uint64_t>(context) & ((1U << traffic_bits) - 1));
}

constexpr ContextId without_traffic(ContextId context) {
  return ContextId{static_cast<std::uint64_t>(context) >> traffic_bits << traffic_bits};
}

class ContextBlock {
 public:
  ContextBlock() = default;

  // A block that no process has had before.
  static ContextBlock fresh(Rank own_rank_in_job, std::uint64_t size);
  // For processes of several jobs, which share no space of ids: a block from a random place among 2^59 ids.
  static ContextBlock random(std::uint64_t size);
  // A block from the same 2^59 ids, which every process that knows `base` and `salt` can compute locally.
  static ContextBlock derived(ContextId base, std::uint64_t salt, std::uint64_t size);
  // The block that every process knows from the start, for the world model.
  static ContextBlock initial();

  std::uint64_t size() const { return end_ - next_; }
  ContextId take() {
    TESSERA_ASSERT(size() > 0, "an id is taken only from a block that has one");
    return ContextId{next_++ << traffic_bits};
  }
  ContextBlock take_block(std::uint64_t size);

 private:
  ContextBlock(std::uint64_t first, std::uint64_t size) : next_{first}, end_{first + size} {}

  std::uint64_t next_ = 0;
  std::uint64_t end_ = 0;
};

// For processes that have no common communicator, until they have agreed on a real id.
constexpr ContextId provisional_context(std::uint64_t hash) {
  return ContextId{hash << traffic_bits | 1ULL << 63};
}

}  // namespace tessera
