// The collectives that only move data: into shared memory and out again, piece by piece.
#include <tessera/algorithms/blocks.hpp>

#include "algorithms.hpp"

namespace tessera::bcol_sm {

using namespace plugin;

namespace {

// A post has a block for each rank but its writer.
Count place_of_block(Rank reader, Rank writer, Count distance) {
  return (reader > writer ? reader - 1 : reader) * distance;
}

// Posts a piece of each other rank's block, for scatter and alltoall.
void post_blocks(SharedSegment& segment, Call call, Count offset, Count bytes) {
  const Count distance = spacing(bytes, segment.size() - 1);
  for (Rank rank = 0; rank < segment.size(); ++rank)
    if (rank != segment.rank())
      segment.write(place_of_block(rank, segment.rank(), distance), call.send_block(rank), offset, bytes);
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
    segment.begin_one_way_round(call.root(), bytes, total);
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
    segment.begin_one_way_round(1 - call.root(), bytes, total);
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
    const Count distance = spacing(bytes, segment.size() - 1);
    segment.begin_one_way_round(call.root(), distance * (segment.size() - 1), total);
    if (call.is_root()) {
      co_await segment.room();
      post_blocks(segment, call, offset, bytes);
    } else {
      co_await segment.post_of(call.root());
      call.receive().unpack(
          offset, bytes,
          segment.payload(call.root()) + place_of_block(segment.rank(), call.root(), distance));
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
    // The root's post counts the ranks that it has served, so that none waits for the later ones' copies.
    const std::atomic_ref served{*reinterpret_cast<Rank*>(segment.slot_payload(call.root()))};
    if (call.is_root()) {
      co_await segment.room();
      served.store(0, std::memory_order_relaxed);
      segment.post();
      for (Rank distance = 1; distance < segment.size(); ++distance) {
        const Rank rank = call.team().ahead(distance);
        segment.deliver(rank, call.send_block(rank), offset, bytes);
        served.store(distance, std::memory_order_release);
        segment.wake(rank);
      }
    } else {
      const Rank distance = (segment.rank() - call.root() + segment.size()) % segment.size();
      const auto is_served = [&] { return served.load(std::memory_order_acquire) >= distance; };
      co_await segment.post_of(call.root());
      co_await until(is_served);
      call.receive().unpack(offset, bytes, segment.payload(segment.rank()));
    }
    segment.end_round();
  }
  if (call.is_root()) copy(call.send_block(segment.rank()), call.receive());
}

Task allgather(Turn, SharedSegment& segment, Call call, Count piece) {
  const Team team = call.team();
  const Count longest = longest_block(call);
  require_same_size(call.send(), call.receive_block(team.rank()));
  for (Count offset = 0; offset < longest; offset += piece) {
    const auto piece_of = [&](const Buffer& block) {
      return std::clamp<Count>(block.bytes() - offset, 0, piece);
    };
    segment.begin_mutual_round(std::min(piece, longest - offset), longest);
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

// It works in place too, as a piece has been posted before anything replaces it.
Task alltoall(Turn, SharedSegment& segment, Call call, Count piece) {
  const Team team = call.team();
  const Count total = call.receive().bytes();
  require_same_size(call.send(), call.receive());
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    const Count distance = spacing(bytes, team.size() - 1);
    segment.begin_mutual_round(distance * (team.size() - 1), total);
    co_await segment.room();
    post_blocks(segment, call, offset, bytes);
    keep_piece(call.send_block(team.rank()), call.receive_block(team.rank()), offset, bytes);
    for (Rank step = 1; step < team.size(); ++step) {
      const Rank from = team.behind(step);
      co_await segment.post_of(from);
      call.receive_block(from).unpack(offset, bytes,
                                      segment.payload(from) + place_of_block(team.rank(), from, distance));
    }
    segment.note_all_began();
    segment.end_round();
  }
}

}  // namespace tessera::bcol_sm
