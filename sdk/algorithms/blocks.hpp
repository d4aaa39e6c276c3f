// Buffers that have a piece for each rank, and the moving of such pieces.
#pragma once

#include <tessera/coll.hpp>
#include <vector>

namespace tessera::plugin {

// A buffer cut into consecutive parts, so that a run of them is a buffer too.
class Parts {
 public:
  static Parts like(const Buffer& first) { return {first, first.count, 0, nullptr}; }
  // Their counts differ by one at most.
  static Parts of(const Buffer& whole, Rank parts) {
    return {whole, whole.count / parts, whole.count % parts, nullptr};
  }
  // `starts` has each part's first item and then the end. It must outlast this.
  static Parts at(const Buffer& whole, const std::vector<Count>& starts) {
    return {whole, 0, 0, starts.data()};
  }

  // The same cuts in another buffer.
  Parts in(const Buffer& other) const { return {other, each_, larger_, starts_}; }

  Buffer operator[](Rank index) const { return run(index, 1); }
  Buffer run(Rank first, Rank how_many) const {
    return whole_.items(start(first), start(first + how_many) - start(first));
  }

 private:
  Parts(const Buffer& whole, Count each, Count larger, const Count* starts)
      : whole_{whole}, each_{each}, larger_{larger}, starts_{starts} {}

  Count start(Count index) const {
    return starts_ != nullptr ? starts_[index] : index * each_ + std::min(index, larger_);
  }

  Buffer whole_;
  Count each_;
  Count larger_;  // The number of leading parts that have one item more.
  const Count* starts_;
};

// One buffer for each rank, wherever they lie.
class Blocks {
 public:
  Blocks(const Parts& parts) : parts_{parts} {}

  static Blocks sent_by(Call call) { return {call.send(), call.raw().send_blocks}; }
  static Blocks received_by(Call call) { return {call.receive(), call.raw().receive_blocks}; }

  Buffer operator[](Rank index) const { return list_ != nullptr ? Buffer{list_[index]} : parts_[index]; }

  Count bytes_of_first(Rank how_many) const {
    Count bytes = 0;
    for (Rank index = 0; index < how_many; ++index) bytes += (*this)[index].bytes();
    return bytes;
  }

  // For Parts::at: where each of the first blocks would start, and the last end, if they were packed.
  std::vector<Count> packed_starts(Rank how_many) const {
    std::vector<Count> starts{0};
    starts.reserve(static_cast<std::size_t>(how_many) + 1);
    for (Rank index = 0; index < how_many; ++index) starts.push_back(starts.back() + (*this)[index].bytes());
    return starts;
  }

 private:
  Blocks(const Buffer& first, const tessera_buffer* list) : parts_{Parts::like(first)}, list_{list} {}

  Parts parts_;
  const tessera_buffer* list_ = nullptr;
};

// Of either form of allgather, in bytes.
inline Count longest_block(Call call) {
  if (call.operation() == TESSERA_ALLGATHER) return call.receive().bytes();
  Count longest = 0;
  for (Rank rank = 0; rank < call.team().size(); ++rank)
    longest = std::max(longest, call.receive_block(rank).bytes());
  return longest;
}

// Both ends know when a block is empty, so it needs no message.
inline Rank unless_empty(const Buffer& block, Rank peer) { return block.bytes() != 0 ? peer : MPI_PROC_NULL; }

inline void start_sending_block(const Team& team, Transfers& transfers, const Buffer& block, Rank to) {
  team.start_send(transfers, block, unless_empty(block, to));
}

inline void start_receiving_block(const Team& team, Transfers& transfers, const Buffer& block, Rank from) {
  team.start_receive(transfers, block, unless_empty(block, from));
}

inline Team::Exchange send_block(const Team& team, const Buffer& block, Rank to) {
  return team.send(block, unless_empty(block, to));
}

inline Team::Exchange receive_block(const Team& team, const Buffer& block, Rank from) {
  return team.receive(block, unless_empty(block, from));
}

inline Team::Exchange exchange_blocks(const Team& team, const Buffer& outgoing, Rank to,
                                      const Buffer& incoming, Rank from) {
  return team.exchange(outgoing, unless_empty(outgoing, to), incoming, unless_empty(incoming, from));
}

// co_await keep_block(from, to): a rank's message to itself. If that does not fit, the call fails only at its
// end, so that no other rank is left waiting.
class [[nodiscard]] keep_block : public Awaiter<keep_block> {
 public:
  keep_block(const Buffer& from, const Buffer& to) : from_{from}, to_{to} {}

  Step poll(Execution& execution) {
    if (from_.base != to_.base || from_.type != to_.type)
      execution.note_error(services().data->copy(&from_, &to_));
    return Step::done;
  }

 private:
  Buffer from_;
  Buffer to_;
};

// A buffer as plain bytes, which all ranks cut alike whatever their types. It is a copy only if it has to be.
class PackedForm {
 public:
  explicit PackedForm(const Buffer& buffer)
      : buffer_{buffer}, staging_{buffer.is_contiguous() ? 0 : buffer.bytes()} {}

  Buffer bytes() const {
    return buffer_.is_contiguous() ? Buffer::of_bytes(buffer_.data(), buffer_.bytes()) : Buffer{staging_};
  }

  // Bring the bytes up to date with the buffer, and the reverse.
  void load(Count offset, Count length) const {
    if (staging_.count != 0) buffer_.pack(offset, length, staging_.data() + offset);
  }
  void store(Count offset, Count length) const {
    if (staging_.count != 0) buffer_.unpack(offset, length, staging_.data() + offset);
  }

 private:
  Buffer buffer_;
  Scratch staging_;
};

}  // namespace tessera::plugin
