// Reductions to a root. Only the root's `result` is looked at, and it may be its `input`.
#pragma once

#include <tessera/algorithms/blocks.hpp>
#include <tessera/algorithms/operands.hpp>
#include <tessera/algorithms/shapes.hpp>

namespace tessera::plugin {

// At each level a group's head combines its partial result with those of its children. Tree order.
inline Task knomial_reduce(Team team, Operator op, Buffer input, Buffer result, Rank root, Rank radix) {
  const KnomialTree tree{team, root, radix};
  const bool is_root = team.rank() == root;
  if (!is_root && tree.size_of_group(team.rank(), tree.span()) == 1) {
    co_await team.send(input, tree.parent());
    co_return;
  }
  const Scratch staging{is_root ? 0 : input.count, input.type};
  const Buffer sum = is_root ? result : Buffer{staging};
  const Operands operands{input, std::min(radix, team.size())};
  Transfers transfers;
  Buffer partial = input;
  for (Count width = 1; width < tree.span(); width *= radix) {
    Rank groups = 0;
    Rank own_group = 0;
    for (Count head = tree.first(width); head < tree.end(width); head += width, ++groups) {
      if (head == tree.start(width)) {
        own_group = groups;
      } else {
        team.start_receive(transfers, operands[groups], static_cast<Rank>(head));
      }
    }
    if (groups == 1) continue;
    co_await all_of(transfers);
    operands.combine_all(op, groups, own_group, partial, sum);
    partial = sum;
  }
  if (is_root) copy(partial, result);
  co_await team.send(partial, tree.parent());
}

// Segments follow each other up a binomial tree, so its levels work at the same time. Tree order.
inline Task pipelined_reduce(Team team, Operator op, Buffer input, Buffer result, Rank root,
                             Count segment_bytes) {
  const Count segment = items_per_segment(input, segment_bytes);
  if (team.rank() != root) result = input;
  for (Count first = 0; first < input.count; first += segment) {
    const Count items = std::min(segment, input.count - first);
    co_await knomial_reduce(team, op, input.items(first, items), result.items(first, items), root, 2);
  }
}

// The part that halving_reduction leaves at a place: the place's bits, reversed.
inline Rank part_after_halving(const Fold& fold) {
  Rank part = 0;
  for (Rank distance = 1; distance < fold.places(); distance *= 2)
    part = 2 * part + ((fold.place() & distance) != 0 ? 1 : 0);
  return part;
}

// The first half of Rabenseifner's algorithms, on ranks that do not sit out. Partners at doubling distances
// each take half of what they both hold, until each has one part of `sum`. Rank order, and for a power of two
// tree order.
inline Task halving_reduction(Team team, Fold fold, Operator op, Buffer input, Buffer sum) {
  const Scratch incoming{fold.has_mate() ? input.count : (input.count + fold.places()) / 2, input.type};
  const Parts sums = Parts::of(sum, fold.places());
  Parts partials = sums.in(input);
  if (fold.has_mate()) {
    co_await team.receive(incoming, fold.mate());
    combine_with_peer(team, op, input, incoming, fold.mate(), sum);
    partials = sums;
  }
  const Rank last_part = part_after_halving(fold);
  for (Rank distance = 1, half = fold.places() / 2; half > 0; distance *= 2, half /= 2) {
    const Rank partner = fold.partner(distance);
    const Rank kept = last_part & ~(half - 1);
    const Buffer theirs = incoming.items(0, sums.run(kept, half).count);
    co_await exchange_blocks(team, partials.run(kept ^ half, half), partner, theirs, partner);
    combine_with_peer(team, op, partials.run(kept, half), theirs, partner, sums.run(kept, half));
    partials = sums;
  }
  copy(partials[last_part], sums[last_part]);
}

// Rabenseifner's: halve, then gather the parts by retracing the steps towards the root.
inline Task rabenseifner_reduce(Team team, Operator op, Buffer input, Buffer result, Rank root) {
  const Fold fold{team, root};
  if (fold.sits_out()) {
    co_await team.send(input, fold.mate());
    co_return;
  }
  const Scratch staging{team.rank() == root ? 0 : input.count, input.type};
  const Buffer sum = team.rank() == root ? result : Buffer{staging};
  co_await halving_reduction(team, fold, op, input, sum);

  const Parts parts = Parts::of(sum, fold.places());
  for (Rank distance = fold.places() / 2, held = 1; distance > 0; distance /= 2, held *= 2) {
    const Rank first = part_after_halving(fold) & ~(held - 1);
    if (((fold.place() ^ fold.place_of(root)) & distance) != 0) {
      co_await send_block(team, parts.run(first, held), fold.partner(distance));
      co_return;
    }
    co_await receive_block(team, parts.run(first ^ held, held), fold.partner(distance));
  }
}

}  // namespace tessera::plugin
