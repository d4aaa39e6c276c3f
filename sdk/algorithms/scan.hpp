// Prefix reductions, in rank order. `result` may be `input`.
#pragma once

#include <tessera/algorithms/operands.hpp>

namespace tessera::plugin {

// These two combine from left to right, as coll_reproducible demands.
inline Task linear_scan(Team team, Operator op, Buffer input, Buffer result) {
  if (team.rank() == 0) {
    copy(input, result);
  } else {
    const Scratch before{input};
    co_await team.receive(before, team.rank() - 1);
    combine(op, before, input, result);
  }
  if (team.rank() + 1 < team.size()) co_await team.send(result, team.rank() + 1);
}

inline Task linear_exclusive_scan(Team team, Operator op, Buffer input, Buffer result) {
  const Scratch including_own{input};
  copy(input, including_own);
  if (team.rank() > 0) {
    co_await team.receive(result, team.rank() - 1);
    combine(op, result, including_own, including_own);
  }
  if (team.rank() + 1 < team.size()) co_await team.send(including_own, team.rank() + 1);
}

// After the round at distance d, a rank holds the reduction of the 2d ranks up to itself. Those below `first`
// take no part.
inline Task recursive_doubling_scan(Team team, Operator op, Buffer input, Buffer result, Rank first = 0) {
  const Scratch incoming{team.rank() > first ? input.count : 0, input.type};
  Buffer partial = input;
  for (Rank distance = 1; distance < team.size() - first; distance *= 2) {
    const Rank to = distance < team.size() - team.rank() ? team.rank() + distance : MPI_PROC_NULL;
    const Rank from = team.rank() - distance >= first ? team.rank() - distance : MPI_PROC_NULL;
    co_await team.exchange(partial, to, incoming, from);
    if (from == MPI_PROC_NULL) continue;
    combine(op, incoming, partial, result);
    partial = result;
  }
  copy(partial, result);
}

// Each input moves one rank up, and those are scanned. The first rank's `result` is not looked at.
inline Task recursive_doubling_exclusive_scan(Team team, Operator op, Buffer input, Buffer result) {
  const Rank next = team.rank() + 1 < team.size() ? team.rank() + 1 : MPI_PROC_NULL;
  if (team.rank() == 0) {
    co_await team.send(input, next);
    co_return;
  }
  const bool in_place = input.base == result.base;
  const Scratch staging{in_place ? input.count : 0, input.type};
  const Buffer shifted = in_place ? Buffer{staging} : result;
  co_await team.exchange(input, next, shifted, team.rank() - 1);
  co_await recursive_doubling_scan(team, op, shifted, result, 1);
}

}  // namespace tessera::plugin
