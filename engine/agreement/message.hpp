// What the processes of an agreement tell each other.
#pragma once

#include <algorithm>
#include <array>
#include <set>

#include "engine/objects/communicator/context.hpp"

namespace tessera {

struct AgreementMessage {
  enum class Kind : std::uint32_t { ballot, query, decision, receipt, release };

  void merge(const AgreementMessage& ballot) {
    flags[0] &= ballot.flags[0];
    flags[1] &= ballot.flags[1];
    oldest_open = std::min(oldest_open, ballot.oldest_open);
    dead.insert(ballot.dead.begin(), ballot.dead.end());
    std::erase_if(acknowledged, [&](Rank rank) { return !ballot.acknowledged.contains(rank); });
  }

  Kind kind;
  std::uint64_t number;           // Counts the communicator's agreements.
  std::uint64_t oldest_open = 0;  // No sender of a ballot still needs an earlier agreement's decision.
  Rank decider = MPI_UNDEFINED;   // Of a decision: the rank that wants receipts for it, if any.
  std::array<int, 2> flags{~0, ~0};
  ContextBlock contexts{};
  std::set<Rank> dead{};
  std::set<Rank> acknowledged{};
};

}  // namespace tessera
