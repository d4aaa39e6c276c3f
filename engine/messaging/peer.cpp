#include "engine/messaging/peer.hpp"

#include <algorithm>
#include <unordered_map>

#include "core/base/immortal.hpp"
#include "core/mca/parameters.hpp"
#include "engine/messaging/message.hpp"
#include "engine/messaging/monitor.hpp"
#include "engine/messaging/outgoing.hpp"
#include "engine/messaging/request.hpp"

namespace tessera {
namespace {

const Param<Bytes> unexpected_limit{
    "mpi_unexpected_limit", 128_MiB,
    "Memory that a rank sets aside for messages that arrive before their receives. "
    "Senders share it equally, with at least 256 KiB each, and wait once theirs is used"};

// Both ends must come to the same answer, and the sizes of their jobs may differ.
Count credit_with(Process peer) {
  constexpr Bytes least = 256_KiB;
  if (TESSERA_IS_OF_OTHER_JOB(peer)) return 4 * least;
  return static_cast<Count>(std::max(unexpected_limit / detail::peers.size(), least));
}

std::unordered_map<Process, Peer>& strangers() {
  static Immortal<std::unordered_map<Process, Peer>> by_process;
  return *by_process;
}

}  // namespace

// A send is in no queue of receives, so those links are free.
void SendLine::push(Request& send) {
  send.links.in_order = {last_, nullptr};
  (last_ != nullptr ? last_->links.in_order.newer : first_) = &send;
  last_ = &send;
}

void SendLine::remove(Request& send) {
  const auto [older, newer] = send.links.in_order;
  (older != nullptr ? older->links.in_order.newer : first_) = newer;
  (newer != nullptr ? newer->links.in_order.older : last_) = older;
}

Peer::Peer(Process process)
    : channel{btl::connect(process)},
      largest_whole{
          static_cast<Count>(std::min(channel.endpoint->eager_limit, channel.endpoint->smallest_fragment))},
      credit{credit_with(process)},
      refund_batch{std::min<Count>(credit / 4, 1_MiB)} {
  tell_monitor(&Monitor::connected, process);
}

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
  if (is_buried) return;
  if (controls.empty() && in_direct_frame == nullptr && reserve(0) != nullptr) return commit(kind, header, 0);
  controls.push_back({kind, header});
  mark_busy(*this);
}

void Peer::bury() {
  is_buried = is_lost = true;
  receiving = nullptr;
  filling = nullptr;
  stop_sending(*this);
}

void prepare_peers(Rank job_size) {
  if (detail::peers.empty()) detail::peers = {new Peer* [job_size] {}, static_cast<std::size_t>(job_size)};
}

Peer* find_peer(Process process) {
  if (process < detail::peers.size()) return detail::peers[process];
  const auto found = strangers().find(process);
  return found != strangers().end() ? &found->second : nullptr;
}

Peer& detail::find_or_make_peer(Process process) {
  if (process < peers.size()) return *(peers[process] = new Peer{process});
  return strangers().try_emplace(process, process).first->second;
}

void forget_peer(Process stranger) { strangers().erase(stranger); }

}  // namespace tessera
