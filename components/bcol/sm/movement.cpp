// The collectives that only move data: into shared memory and out again, piece by piece.
#include "algorithms.hpp"

namespace tessera::bcol_sm {

using namespace plugin;

namespace {

// Posts a piece of each other rank's block, for scatter and alltoall.
void post_blocks(SharedSegment& segment, Call call, Count offset, Count bytes) {
  const Count distance = spacing(bytes, segment.size());
  for (Rank rank = 0; rank < segment.size(); ++rank)
    if (rank != segment.rank()) segment.write(rank * distance, call.send_block(rank), offset, bytes);
  segment.post();
  segment.wake_all();
}

void post_piece(SharedSegment& segment, const Buffer& buffer, Count offset, Count bytes) {
  segment.write(0, buffer, offset, bytes);
  segment.post();
}

// Copies a piece of the rank's own block, while that piece is still in the cache.
void keep_piece(const Buffer& from, const Buffer& to, Count offset, Count bytes) {
  if (from.base == to.base && from.type == to.type) return;  // Two types may share MPI_BOTTOM.
  if (from.is_contiguous()) return to.unpack(offset, bytes, from.data() + offset);
  const Scratch packed{bytes};
  from.pack(offset, bytes, packed.base);
  to.unpack(offset, bytes, packed.base);
}

void require_same_size(const Buffer& left, const Buffer& right) {
  if (left.bytes() != right.bytes()) throw Failure{MPI_ERR_TRUNCATE};
}

}  // namespace

Task broadcast(Turn, SharedSegment& segment, Call call, Count piece) {
  const Buffer buffer = call.receive();
  const Count total = buffer.bytes();
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    segment.begin_round(bytes, total);
    if (call.is_root()) {
      co_await segment.room();
      post_piece(segment, buffer, offset, bytes);
      segment.wake_all();
    } else {
      co_await segment.post_of(call.root());
      buffer.unpack(offset, bytes, segment.payload(call.root()));
    }
    segment.end_round();
  }
}

Task gather(Turn, SharedSegment& segment, Call call, Count piece) {
  const Count total = (call.is_root() ? call.receive() : call.send()).bytes();
  if (call.is_root()) copy(call.send(), call.receive_block(segment.rank()));
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    segment.begin_round(bytes, total);
    if (call.is_root()) {
      for (Rank rank = 0; rank < segment.size(); ++rank) {
        if (rank == segment.rank()) continue;
        co_await segment.post_of(rank);
        call.receive_block(rank).unpack(offset, bytes, segment.payload(rank));
      }
    } else {
      co_await segment.room();
      post_piece(segment, call.send(), offset, bytes);
      segment.wake(call.root());
    }
    segment.end_round();
  }
}

Task scatter(Turn, SharedSegment& segment, Call call, Count piece) {
  const Count total = (call.is_root() ? call.send() : call.receive()).bytes();
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    const Count distance = spacing(bytes, segment.size());
    segment.begin_round(distance * segment.size(), total);
    if (call.is_root()) {
      co_await segment.room();
      post_blocks(segment, call, offset, bytes);
    } else {
      co_await segment.post_of(call.root());
      call.receive().unpack(offset, bytes, segment.payload(call.root()) + segment.rank() * distance);
    }
    segment.end_round();
  }
  if (call.is_root()) copy(call.send_block(segment.rank()), call.receive());
}

Task deliver(Turn, SharedSegment& segment, Call call, Count piece) {
  const Count total = (call.is_root() ? call.send() : call.receive()).bytes();
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    segment.begin_round_of_deliveries(total);
    if (call.is_root()) {
      co_await segment.room();
      for (Rank rank = 0; rank < segment.size(); ++rank)
        if (rank != segment.rank()) segment.deliver(rank, call.send_block(rank), offset, bytes);
      segment.post();
      segment.wake_all();
    } else {
      co_await segment.post_of(call.root());
      call.receive().unpack(offset, bytes, segment.payload(segment.rank()));
    }
    segment.end_round();
  }
  if (call.is_root()) copy(call.send_block(segment.rank()), call.receive());
}

Count longest_block(Call call) {
  if (call.operation() == TESSERA_ALLGATHER) return call.receive().bytes();
  Count longest = 0;
  for (Rank rank = 0; rank < call.team().size(); ++rank)
    longest = std::max(longest, call.receive_block(rank).bytes());
  return longest;
}

Task allgather(Turn, SharedSegment& segment, Call call, Count piece) {
  const Team team = call.team();
  const Count longest = longest_block(call);
  require_same_size(call.send(), call.receive_block(team.rank()));
  for (Count offset = 0; offset < longest; offset += piece) {
    const auto piece_of = [&](const Buffer& block) {
      return std::clamp<Count>(block.bytes() - offset, 0, piece);
    };
    segment.begin_round(std::min(piece, longest - offset), longest);
    co_await segment.room();
    const Count bytes = piece_of(call.send());
    if (bytes > 0) segment.write(0, call.send(), offset, bytes);
    segment.post();
    segment.wake_all();
    if (bytes > 0) keep_piece(call.send(), call.receive_block(team.rank()), offset, bytes);
    for (Rank distance = 1; distance < team.size(); ++distance) {
      const Rank from = team.behind(distance);
      const Buffer block = call.receive_block(from);
      co_await segment.post_of(from);
      if (piece_of(block) > 0) block.unpack(offset, piece_of(block), segment.payload(from));
    }
    segment.note_all_began();
    segment.end_round();
  }
}

Task swap_blocks(Turn, SharedSegment& segment, Call call, Count piece) {
  const Rank rank = segment.rank();
  const Rank other = 1 - rank;
  const bool is_alltoall = call.operation() == TESSERA_ALLTOALL;
  const Count total = call.receive().bytes();
  require_same_size(call.send(), call.receive());
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    const SharedSegment::Swap swap = segment.begin_swap(total);
    co_await segment.room();
    call.send_block(is_alltoall ? other : 0).pack(offset, bytes, swap.outgoing);
    segment.post();
    segment.wake(other);
    keep_piece(call.send_block(is_alltoall ? rank : 0), call.receive_block(rank), offset, bytes);
    co_await segment.post_of(other);
    call.receive_block(other).unpack(offset, bytes, swap.incoming);
    segment.note_all_began();
    segment.end_round();
  }
}

// It works in place too, as a piece has been posted before anything replaces it.
Task alltoall(Turn, SharedSegment& segment, Call call, Count piece) {
  const Team team = call.team();
  const Count total = call.receive().bytes();
  require_same_size(call.send(), call.receive());
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    const Count distance = spacing(bytes, team.size());
    segment.begin_round(distance * team.size(), total);
    co_await segment.room();
    post_blocks(segment, call, offset, bytes);
    keep_piece(call.send_block(team.rank()), call.receive_block(team.rank()), offset, bytes);
    for (Rank step = 1; step < team.size(); ++step) {
      const Rank from = team.behind(step);
      co_await segment.post_of(from);
      call.receive_block(from).unpack(offset, bytes, segment.payload(from) + team.rank() * distance);
    }
    segment.note_all_began();
    segment.end_round();
  }
}

}  // namespace tessera::bcol_sm
