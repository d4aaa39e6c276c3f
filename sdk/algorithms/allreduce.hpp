// Allreduces. `result` may be `input`. Each gives all ranks the same bits.
#pragma once

#include <tessera/algorithms/broadcast.hpp>
#include <tessera/algorithms/reduce_scatter.hpp>

namespace tessera::plugin {

// Partners at doubling distances swap and combine their partial results. Rank order, and for a power of two
// tree order.
inline Task recursive_doubling_allreduce(Team team, Operator op, Buffer input, Buffer result) {
  const Fold fold{team};
  if (fold.sits_out()) {
    co_await team.send(input, fold.mate());
    co_await team.receive(result, fold.mate());
    co_return;
  }
  const Scratch incoming{input};
  Buffer partial = input;
  if (fold.has_mate()) {
    co_await team.receive(incoming, fold.mate());
    combine(op, input, incoming, result);
    partial = result;
  }
  for (Rank distance = 1; distance < fold.places(); distance *= 2) {
    const Rank partner = fold.partner(distance);
    co_await team.exchange(partial, partner, incoming, partner);
    combine_with_peer(team, op, partial, incoming, partner, result);
    partial = result;
  }
  copy(partial, result);
  if (fold.has_mate()) co_await team.send(result, fold.mate());
}

// Rabenseifner's: halve, then retrace the steps to double. The order is that of recursive doubling.
inline Task rabenseifner_allreduce(Team team, Operator op, Buffer input, Buffer result) {
  const Fold fold{team};
  if (fold.sits_out()) {
    co_await team.send(input, fold.mate());
    co_await team.receive(result, fold.mate());
    co_return;
  }
  co_await halving_reduction(team, fold, op, input, result);
  const Parts parts = Parts::of(result, fold.places());
  for (Rank distance = fold.places() / 2, held = 1; distance > 0; distance /= 2, held *= 2) {
    const Rank partner = fold.partner(distance);
    const Rank first = part_after_halving(fold) & ~(held - 1);
    co_await exchange_blocks(team, parts.run(first, held), partner, parts.run(first ^ held, held), partner);
  }
  if (fold.has_mate()) co_await team.send(result, fold.mate());
}

// Twice round the ring: once to reduce the parts, and once to spread them. For commutative operators.
inline Task ring_allreduce(Team team, Operator op, Buffer input, Buffer result) {
  const Parts parts = Parts::of(result, team.size());
  co_await ring_reduce_scatter(team, op, parts.in(input), parts[team.rank()]);
  co_await ring_allgather(team, parts[team.rank()], parts);
}

// Everyone gets all the inputs and combines them: one round. Tree order.
inline Task direct_allreduce(Team team, Operator op, Buffer input, Buffer result) {
  const Operands operands{input, team.size()};
  Transfers transfers;
  for (Rank distance = 1; distance < team.size(); ++distance)
    team.start_send(transfers, input, team.ahead(distance));
  for (Rank distance = 1; distance < team.size(); ++distance)
    team.start_receive(transfers, operands[team.behind(distance)], team.behind(distance));
  co_await all_of(transfers);
  operands.combine_all(op, team.size(), team.rank(), input, result);
}

// Each rank reduces one part and sends it to all: two rounds, and as few bytes as the ring. Tree order.
inline Task split_allreduce(Team team, Operator op, Buffer input, Buffer result) {
  const Parts parts = Parts::of(result, team.size());
  co_await direct_reduce_scatter(team, op, parts.in(input), parts[team.rank()]);
  co_await direct_allgather(team, parts[team.rank()], parts);
}

// Up a tree and down again, in the fewest messages. Tree order.
inline Task knomial_allreduce(Team team, Operator op, Buffer input, Buffer result, Rank radix) {
  co_await knomial_reduce(team, op, input, result, 0, radix);
  co_await knomial_broadcast(team, result, 0, radix);
}

using AllreduceAlgorithm = Task (*)(Team, Operator, Buffer input, Buffer result);

// Runs an algorithm on one segment after another, which keeps its scratch small and in the cache.
inline Task segmented_allreduce(AllreduceAlgorithm algorithm, Team team, Operator op, Buffer input,
                                Buffer result, Count segment_bytes) {
  const Count segment = items_per_segment(input, segment_bytes);
  for (Count first = 0; first < input.count; first += segment) {
    const Count items = std::min(segment, input.count - first);
    co_await algorithm(team, op, input.items(first, items), result.items(first, items));
  }
}

}  // namespace tessera::plugin
