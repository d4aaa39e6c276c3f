#include "engine/p2p/peer.hpp"

#include <algorithm>

#include "core/parameters.hpp"
#include "engine/p2p/message.hpp"
#include "engine/p2p/outgoing.hpp"
#include "engine/request/request.hpp"

namespace tessera {
namespace {

const Param<Bytes> unexpected_limit{
    "mpi_unexpected_limit", 128_MiB,
    "Memory that a rank sets aside for messages that arrive before their receives. "
    "Senders share it equally, with at least 256 KiB each, and wait once theirs is used"};

Count credit_per_peer() {
  return static_cast<Count>(std::max(unexpected_limit / detail::peers.size(), 256_KiB));
}

}  // namespace

void SendLine::push(Request& send) {
  send.next_in_line = nullptr;
  (first_ != nullptr ? last_->next_in_line : first_) = &send;
  last_ = &send;
}

void SendLine::remove(Request& send) {
  Request* before = nullptr;
  for (Request* entry = first_; entry != &send; entry = entry->next_in_line) before = entry;
  (before != nullptr ? before->next_in_line : first_) = send.next_in_line;
  if (last_ == &send) last_ = before;
}

Peer::Peer(Process process)
    : channel{btl::connect(process)},
      largest_whole{
          static_cast<Count>(std::min(channel.endpoint->eager_limit, channel.endpoint->smallest_fragment))},
      credit{credit_per_peer()},
      refund_batch{std::min<Count>(credit / 4, 1_MiB)} {}

void Peer::fill_long(std::byte* room, const Buffer& from, Count offset, Count bytes) const {
  const auto size = static_cast<std::size_t>(bytes);
  if (channel.fill == nullptr) return pack(from, offset, {room, size});
  if (from.is_contiguous()) return channel.fill(channel.endpoint, room, from.data() + offset, size);
  // Scattered stores into lines that another core holds are slow, so they go to a place in the nearest cache.
  alignas(64) std::byte staging[8_KiB];
  for (std::size_t done = 0; done < size; done += sizeof staging) {
    const std::size_t part = std::min(sizeof staging, size - done);
    pack(from, offset + static_cast<Count>(done), {staging, part});
    channel.fill(channel.endpoint, room + done, staging, part);
  }
}

void Peer::send_control(FrameKind kind, tessera_frame_header header) {
  if (controls.empty() && in_direct_frame == nullptr && reserve(0) != nullptr) return commit(kind, header, 0);
  controls.push_back({kind, header});
  mark_busy(*this);
}

void prepare_peers(Rank job_size) {
  if (detail::peers.empty()) detail::peers = {new Peer* [job_size] {}, static_cast<std::size_t>(job_size)};
}

Peer& detail::make_peer(Process process) { return *(peers[process] = new Peer{process}); }

}  // namespace tessera
