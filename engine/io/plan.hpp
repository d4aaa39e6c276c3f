// Whether a collective access gains by aggregation, and how the file is then dealt out. Pure functions of
// what all ranks know, so that all decide alike.
#pragma once

#include <optional>
#include <span>

#include "engine/io/hints.hpp"
#include "engine/io/system_file.hpp"

namespace tessera::io {

// What one rank reads or writes.
struct Claim {
  Range offsets{};
  Count bytes = 0;
  Count runs = 0;
};

// The file is cut into windows, which go to the aggregators in turn: one each per round.
struct Plan {
  Range offsets;
  Count window_size;
  Count aggregators;

  Count rounds() const { return (offsets.length() - 1) / (window_size * aggregators) + 1; }
  Range window(Count round, Count aggregator) const;  // Empty beyond the last.
};

// One rank's view of it, before any claims are exchanged.
bool asks_for_aggregation(const Claim& claim, Direction direction, Choice choice, bool on_one_host);

// Nothing if the ranks do better alone.
std::optional<Plan> plan_for(std::span<const Claim> claims, Direction direction, Choice choice,
                             const Hints& hints);

}  // namespace tessera::io
