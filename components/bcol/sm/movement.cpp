// The collectives that only move data: into shared memory and out again, piece by piece.
#include "algorithms.hpp"

namespace tessera::bcol_sm {

using namespace plugin;

namespace {

// Posts a piece of each other rank's block, for scatter and alltoall.
void post_blocks(Board& board, Call call, Count offset, Count bytes) {
  const Count distance = spacing(bytes, board.size());
  for (Rank rank = 0; rank < board.size(); ++rank)
    if (rank != board.rank()) board.write(rank * distance, call.send_block(rank), offset, bytes);
  board.post();
  board.wake_all();
}

void post_piece(Board& board, const Buffer& buffer, Count offset, Count bytes) {
  board.write(0, buffer, offset, bytes);
  board.post();
}

// The rank's own block, taken while its piece is still in the cache.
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

Task broadcast(Turn, Board& board, Call call, Count piece) {
  const Buffer buffer = call.receive();
  const Count total = buffer.bytes();
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    board.begin_round(bytes, total);
    if (call.is_root()) {
      co_await board.room();
      post_piece(board, buffer, offset, bytes);
      board.wake_all();
    } else {
      co_await board.post_of(call.root());
      buffer.unpack(offset, bytes, board.payload(call.root()));
    }
    board.end_round();
  }
}

Task gather(Turn, Board& board, Call call, Count piece) {
  const Count total = (call.is_root() ? call.receive() : call.send()).bytes();
  if (call.is_root()) copy(call.send(), call.receive_block(board.rank()));
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    board.begin_round(bytes, total);
    if (call.is_root()) {
      for (Rank rank = 0; rank < board.size(); ++rank) {
        if (rank == board.rank()) continue;
        co_await board.post_of(rank);
        call.receive_block(rank).unpack(offset, bytes, board.payload(rank));
      }
    } else {
      co_await board.room();
      post_piece(board, call.send(), offset, bytes);
      board.wake(call.root());
    }
    board.end_round();
  }
}

Task scatter(Turn, Board& board, Call call, Count piece) {
  const Count total = (call.is_root() ? call.send() : call.receive()).bytes();
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    const Count distance = spacing(bytes, board.size());
    board.begin_round(distance * board.size(), total);
    if (call.is_root()) {
      co_await board.room();
      post_blocks(board, call, offset, bytes);
    } else {
      co_await board.post_of(call.root());
      call.receive().unpack(offset, bytes, board.payload(call.root()) + board.rank() * distance);
    }
    board.end_round();
  }
  if (call.is_root()) copy(call.send_block(board.rank()), call.receive());
}

Task allgather(Turn, Board& board, Call call, Count piece) {
  const Team team = call.team();
  const Count total = call.receive().bytes();
  require_same_size(call.send(), call.receive());
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    board.begin_round(bytes, total);
    co_await board.room();
    post_piece(board, call.send(), offset, bytes);
    board.wake_all();
    keep_piece(call.send(), call.receive_block(team.rank()), offset, bytes);
    for (Rank distance = 1; distance < team.size(); ++distance) {
      const Rank from = team.behind(distance);
      co_await board.post_of(from);
      call.receive_block(from).unpack(offset, bytes, board.payload(from));
    }
    board.note_all_began();
    board.end_round();
  }
}

// It works in place too, as a piece has been posted before anything replaces it.
Task alltoall(Turn, Board& board, Call call, Count piece) {
  const Team team = call.team();
  const Count total = call.receive().bytes();
  require_same_size(call.send(), call.receive());
  for (Count offset = 0; offset < total; offset += piece) {
    const Count bytes = std::min(piece, total - offset);
    const Count distance = spacing(bytes, team.size());
    board.begin_round(distance * team.size(), total);
    co_await board.room();
    post_blocks(board, call, offset, bytes);
    keep_piece(call.send_block(team.rank()), call.receive_block(team.rank()), offset, bytes);
    for (Rank step = 1; step < team.size(); ++step) {
      const Rank from = team.behind(step);
      co_await board.post_of(from);
      call.receive_block(from).unpack(offset, bytes, board.payload(from) + team.rank() * distance);
    }
    board.note_all_began();
    board.end_round();
  }
}

}  // namespace tessera::bcol_sm
