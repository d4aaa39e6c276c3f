// The reductions. What is posted is always in packed form, so ranks need not agree on their types' layouts.
#include "algorithms.hpp"
#include "fold.hpp"

namespace tessera::bcol_sm {

using namespace plugin;

namespace {

// Large enough that the tree is shallow, small enough that a parent's reads overlap.
constexpr Rank tree_radix = 4;

void pack_whole(const Buffer& buffer, std::byte* packed) { buffer.pack(0, buffer.bytes(), packed); }
void unpack_whole(const Buffer& buffer, const std::byte* packed) { buffer.unpack(0, buffer.bytes(), packed); }

// Items from `first` on, as far as the buffer has them.
Buffer clipped(const Buffer& buffer, Count first, Count count) {
  return buffer.items(std::min(first, buffer.count), std::clamp<Count>(buffer.count - first, 0, count));
}

}  // namespace

Task reduce_whole(Turn, SharedSegment& segment, Call call, Count piece) {
  const Buffer input = call.send();
  const Count items = piece >= input.bytes() ? input.count : piece / input.type->size;
  for (Count first = 0; first < input.count; first += items) {
    const Buffer own = clipped(input, first, items);
    segment.begin_round(own.bytes(), input.bytes());
    // Nobody reads what the root of a reduce would post.
    if (call.operation() != TESSERA_REDUCE || !call.is_root() || !reads_own_buffer(segment, call)) {
      co_await segment.room();
      segment.write(0, own);
      segment.post();
      wake_takers(segment, call);
    }
    if (wants_result(call)) {
      co_await segment.all_posts();
      segment.note_all_began();
      fold_posts(segment, call, own, 0, call.receive().items(first, own.count));
    }
    segment.end_round();
  }
}

Task reduce_in_pair(Turn, SharedSegment& segment, Call call, Count piece) {
  const Rank other = 1 - segment.rank();
  const bool is_mutual = call.operation() == TESSERA_ALLREDUCE;
  const Buffer input = call.send();
  const Count items = std::min(piece / input.type->size, input.count);
  const Scratch unpacked{input.is_contiguous() ? 0 : items, input.type};
  for (Count first = 0; first < input.count; first += items) {
    const Buffer own = clipped(input, first, items);
    if (is_mutual) {
      segment.begin_mutual_round(own.bytes(), input.bytes());
    } else {
      segment.begin_one_way_round(1 - call.root(), own.bytes(), input.bytes());
    }
    if (is_mutual || !call.is_root()) {
      co_await segment.room();
      segment.write(0, own);
      segment.post();
      segment.wake(other);
    }
    if (wants_result(call)) {
      co_await segment.post_of(other);
      const Buffer theirs =
          own.is_contiguous() ? typed(segment.payload(other), own) : unpacked.items(0, own.count);
      if (!own.is_contiguous()) unpack_whole(theirs, segment.payload(other));
      combine(call.op(), other == 0 ? theirs : own, other == 0 ? own : theirs,
              call.receive().items(first, own.count));
      segment.note_all_began();
    }
    segment.end_round();
  }
}

Task reduce_split(Turn, SharedSegment& segment, Call call, Count piece) {
  const Team team = call.team();
  const Buffer input = call.send();
  const Count items = std::min(piece / input.type->size, (input.count + team.size() - 1) / team.size());
  const Count distance = in_whole_lines(items * input.type->size);
  const Scratch spare{wants_result(call) ? 0 : items, input.type};
  for (Count first = 0; first < input.count; first += items * team.size()) {
    segment.begin_round(distance * team.size(), input.bytes());
    co_await segment.room();
    for (Rank rank = 0; rank < team.size(); ++rank)
      if (rank != team.rank() || !reads_own_buffer(segment, call))
        segment.write(rank * distance, clipped(input, first + rank * items, items));
    segment.post();
    segment.wake_all();
    co_await segment.all_posts();
    segment.note_all_began();
    const Count own_first = first + team.rank() * items;
    const Buffer own = wants_result(call) ? clipped(call.receive(), own_first, items)
                                          : spare.items(0, clipped(input, own_first, items).count);
    if (own.count > 0)
      fold_posts(segment, call, clipped(input, own_first, items), team.rank() * distance, own);
    segment.end_round();

    segment.begin_round(distance, input.bytes());
    if (call.operation() != TESSERA_REDUCE || !call.is_root()) {
      co_await segment.room();
      segment.write(0, own);
      segment.post();
      wake_takers(segment, call);
    }
    for (Rank step = 1; wants_result(call) && step < team.size(); ++step) {
      const Rank from = team.behind(step);
      co_await segment.post_of(from);
      unpack_whole(clipped(call.receive(), first + from * items, items), segment.payload(from));
    }
    segment.end_round();
  }
}

// Up a narrow k-nomial tree, so that no rank reads more than a few lines per level. Any number can read one
// line at once, so the result needs no tree.
Task reduce_up_tree(Turn, SharedSegment& segment, Call call) {
  const Rank rank = segment.rank();
  const Buffer input = call.send();
  const Scratch partial{input};
  Rank reach = 1;
  while (reach < segment.size() && rank % (reach * tree_radix) == 0) reach *= tree_radix;
  const Rank parent = rank - rank % (reach * tree_radix);

  segment.begin_round(input.bytes(), input.bytes());
  co_await segment.room();
  pack_whole(input, segment.payload(rank));
  for (Rank step = 1; step < reach && rank + step < segment.size(); step *= tree_radix) {
    const Rank end = std::min(rank + step * tree_radix, segment.size());
    co_await segment.posts(rank, end, step);
    if (input.bytes() == 0) continue;
    const auto child = [&](Rank index) { return segment.payload(rank + index * step); };
    pack_whole(fold_inputs(call.op(), child, 0, (end - rank + step - 1) / step, partial),
               segment.payload(rank));
  }
  segment.post();
  if (rank == 0) {
    wake_takers(segment, call);
  } else {
    segment.wake(parent);
  }
  if (wants_result(call)) {
    co_await segment.post_of(0);
    unpack_whole(call.receive(), segment.payload(0));
    segment.note_all_began();
  }
  segment.end_round();
}

Task scan_whole(Turn, SharedSegment& segment, Call call) {
  const Buffer input = call.send();
  const Buffer result = call.receive();
  const Rank operands = segment.rank() + (call.operation() == TESSERA_SCAN ? 1 : 0);
  const Scratch spare{input.is_contiguous() ? 0 : input.count, input.type};
  segment.begin_round(input.bytes(), input.bytes());
  co_await segment.room();
  segment.write(0, input);
  segment.post();
  for (Rank later = segment.rank() + 1; later < segment.size(); ++later) segment.wake(later);
  co_await segment.posts(0, operands);
  if (operands > 0) unpack_whole(result, segment.payload(0));
  for (Rank rank = 1; rank < operands; ++rank) {
    if (!input.is_contiguous()) unpack_whole(spare, segment.payload(rank));
    combine(call.op(), result, input.is_contiguous() ? typed(segment.payload(rank), input) : Buffer{spare},
            result);
  }
  segment.end_round();
}

// All ranks work at once, on successive pieces.
Task scan_in_chain(Turn, SharedSegment& segment, Call call, Count piece) {
  const Rank rank = segment.rank();
  const bool is_last = rank == segment.size() - 1;
  const bool is_inclusive = call.operation() == TESSERA_SCAN;
  const Buffer input = call.send();
  const Count items = std::min(piece / input.type->size, input.count);
  const Scratch unpacked{input.is_contiguous() ? 0 : items, input.type};
  const Scratch spare{is_inclusive ? 0 : items, input.type};
  for (Count first = 0; first < input.count; first += items) {
    const Buffer own = clipped(input, first, items);
    segment.begin_round(own.bytes(), input.bytes());
    Buffer including_own = own;
    if (rank > 0) {
      co_await segment.post_of(rank - 1);
      const std::byte* before = segment.payload(rank - 1);
      including_own = is_inclusive ? call.receive().items(first, own.count) : spare.items(0, own.count);
      if (!own.is_contiguous()) unpack_whole(unpacked.items(0, own.count), before);
      if (is_inclusive || !is_last)
        combine(call.op(), own.is_contiguous() ? typed(before, own) : unpacked.items(0, own.count), own,
                including_own);
      if (!is_inclusive) unpack_whole(call.receive().items(first, own.count), before);
    }
    if (!is_last) {
      co_await segment.room();
      segment.write(0, including_own);
      segment.post();
      segment.wake(rank + 1);
    }
    if (rank == 0 && is_inclusive) copy(own, call.receive().items(first, own.count));
    segment.end_round();
  }
}

Count longest_part(Call call) {
  Count longest = call.receive().count;
  if (call.operation() == TESSERA_REDUCE_SCATTER)
    for (Rank rank = 0; rank < call.team().size(); ++rank)
      longest = std::max(longest, call.input_part(rank).count);
  return longest;
}

// In place, a piece of the result replaces only input that has been posted already.
Task reduce_scatter(Turn, SharedSegment& segment, Call call, Count piece) {
  const Count item_bytes = call.send().type->size;
  const Count longest = longest_part(call);
  const Count items = std::min(piece / item_bytes, longest);
  const Count distance = spacing(items * item_bytes, segment.size());
  for (Count first = 0; first < longest; first += items) {
    segment.begin_round(distance * segment.size(), call.send().bytes());
    co_await segment.room();
    for (Rank rank = 0; rank < segment.size(); ++rank)
      if (rank != segment.rank() || !reads_own_buffer(segment, call))
        segment.write(rank * distance, clipped(call.input_part(rank), first, items));
    segment.post();
    segment.wake_all();
    co_await segment.all_posts();
    segment.note_all_began();
    const Buffer own = clipped(call.receive(), first, items);
    if (own.count > 0)
      fold_posts(segment, call, clipped(call.input_part(segment.rank()), first, items),
                 segment.rank() * distance, own);
    segment.end_round();
  }
}

}  // namespace tessera::bcol_sm
