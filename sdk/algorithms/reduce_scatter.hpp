// Reduce-scatters. `input` has a part for each rank. `result` is this rank's part of it, or lies apart from
// it.
#pragma once

#include <tessera/algorithms/reduce.hpp>
#include <tessera/algorithms/scatter.hpp>

namespace tessera::plugin {

// Everyone sends each part to its owner, in one round. Tree order.
inline Task direct_reduce_scatter(Team team, Operator op, Parts input, Buffer result) {
  const Operands operands{result, team.size()};
  Transfers transfers;
  for (Rank distance = 1; distance < team.size(); ++distance)
    start_sending_block(team, transfers, input[team.ahead(distance)], team.ahead(distance));
  for (Rank distance = 1; distance < team.size(); ++distance)
    start_receiving_block(team, transfers, operands[team.behind(distance)], team.behind(distance));
  co_await all_of(transfers);
  if (result.count != 0) operands.combine_all(op, team.size(), team.rank(), input[team.rank()], result);
}

// The same, one peer at a time and with room for one part. For commutative operators.
inline Task pairwise_reduce_scatter(Team team, Operator op, Parts input, Buffer result) {
  const Scratch incoming{result.count, result.type};
  Buffer partial = input[team.rank()];
  for (Rank distance = 1; distance < team.size(); ++distance) {
    co_await exchange_blocks(team, input[team.ahead(distance)], team.ahead(distance), incoming,
                             team.behind(distance));
    if (result.count != 0) combine(op, incoming, partial, result);
    partial = result;
  }
  copy(partial, result);
}

// Each part goes round the ring to its owner, and every rank on the way adds to it. For commutative
// operators.
inline Task ring_reduce_scatter(Team team, Operator op, Parts input, Buffer result) {
  Count largest = 0;
  for (Rank rank = 0; rank < team.size(); ++rank) largest = std::max(largest, input[rank].count);
  const Operands staging{result.items(0, largest), std::min(team.size() - 1, 2)};
  Buffer partial = input[team.behind(1)];
  for (Rank step = 1; step < team.size(); ++step) {
    const Buffer own = input[team.behind(step + 1)];
    const Buffer incoming = staging[(step - 1) % 2].items(0, own.count);
    co_await exchange_blocks(team, partial, team.ahead(1), incoming, team.behind(1));
    partial = step + 1 == team.size() ? result : incoming;
    if (own.count != 0) combine(op, own, incoming, partial);
  }
  copy(partial, result);
}

// Partners at halving distances each take the half of the parts that is on their side. For commutative
// operators.
inline Task recursive_halving_reduce_scatter(Team team, Operator op, Parts input, Buffer result) {
  const Fold fold{team};
  const Buffer whole = input.run(0, team.size());
  if (fold.sits_out()) {
    co_await team.send(whole, fold.mate());
    co_await receive_block(team, result, fold.mate());
    co_return;
  }
  const auto parts_at = [&](const Parts& parts, Rank first, Rank places) {
    return parts.run(fold.first_rank_at(first),
                     fold.first_rank_at(first + places) - fold.first_rank_at(first));
  };
  const Scratch incoming{whole};
  const Scratch sum{whole};
  const Parts sums = input.in(sum);
  Parts partials = input;
  if (fold.has_mate()) {
    co_await team.receive(incoming, fold.mate());
    combine(op, whole, incoming, sum);
    partials = sums;
  }
  for (Rank half = fold.places() / 2; half > 0; half /= 2) {
    const Rank partner = fold.partner(half);
    const Rank kept = fold.place() & ~(half - 1);
    const Buffer own = parts_at(partials, kept, half);
    const Buffer given = parts_at(partials, kept ^ half, half);
    const Buffer theirs = incoming.items(0, own.count);
    co_await exchange_blocks(team, given, partner, theirs, partner);
    combine_with_peer(team, op, own, theirs, partner, parts_at(sums, kept, half));
    partials = sums;
  }
  if (fold.has_mate()) co_await send_block(team, partials[fold.mate()], fold.mate());
  copy(partials[team.rank()], result);
}

// Reduce to the first rank, and scatter from there. Tree order.
inline Task knomial_reduce_scatter(Team team, Operator op, Parts input, Buffer result, Rank radix) {
  const Buffer whole = input.run(0, team.size());
  const Scratch sum{whole};
  co_await knomial_reduce(team, op, whole, sum, 0, radix);
  co_await binomial_scatter_in_place(team, input.in(sum), 0);
  copy(input.in(sum)[team.rank()], result);
}

}  // namespace tessera::plugin
