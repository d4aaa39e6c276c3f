#include "engine/messaging/peer.hpp"

#include <algorithm>

#include "engine/messaging/credit.hpp"
#include "engine/messaging/monitor.hpp"
#include "engine/messaging/worker.hpp"
#include "runtime/neighbours.hpp"

namespace tessera {
namespace {

// Overtaking stops a stream of frames, which is impossible in the middle of a direct frame.
bool may_be_overtaken(const btl::Channel& channel) {
  return (channel.table->flags & TESSERA_BTL_SHARES_MEMORY) != 0 && channel.send_directly == nullptr;
}

}  // namespace

Peer::Peer(Worker& worker, Process process)
    : channel{worker.transports.connect(process)},
      largest_single_frame{
          static_cast<Count>(std::min(channel.limits.eager_limit, channel.limits.smallest_fragment))},
      credit{first_allowance(process, worker.job_size())},
      is_neighbour{may_be_overtaken(channel) && runtime::is_neighbour(process)},
      allowance{credit},
      worker{worker},
      process{process} {
  set_granted(allowance);
  tell_monitor(&Monitor::connected, process);
}

void Peer::set_granted(Count bytes) {
  constexpr Count largest_batch = 1024 * 1024;
  granted = bytes;
  refund_batch = std::min(bytes / 4, largest_batch);
}

void Peer::fill_long(std::byte* room, const std::byte* from, Count bytes) const {
  const auto size = static_cast<std::size_t>(bytes);
  if (channel.fill == nullptr) return plugin::copy_bytes(room, from, size);
  channel.fill(channel.instance, channel.endpoint, room, from, size);
}

void Peer::fill_scattered(std::byte* room, const Buffer& from, Count offset, Count bytes) const {
  const auto size = static_cast<std::size_t>(bytes);
  if (from.is_on_device()) try {
      return pack(from, offset, {room, size});
    } catch (...) {
      commit(FrameKind::credit, Credit{0}, bytes);  // A btl cannot take a reservation back.
      throw;
    }
  if (bytes < worth_a_call || channel.fill == nullptr ||
      (channel.table->flags & TESSERA_BTL_SHARES_MEMORY) == 0)
    return pack(from, offset, {room, size});
  // Scattered stores into lines that another core holds are slow, so the data is first packed into a buffer
  // that fits the first-level cache.
  alignas(64) std::byte staging[8 * 1024];
  for (std::size_t done = 0; done < size; done += sizeof staging) {
    const std::size_t part = std::min(sizeof staging, size - done);
    pack(from, offset + static_cast<Count>(done), {staging, part});
    channel.fill(channel.instance, channel.endpoint, room + done, staging, part);
  }
}

void Peer::send_control(FrameKind kind, tessera_frame_header header) {
  if (has_failed) return;
  if (controls.empty() && in_direct_frame == nullptr && reserve(0) != nullptr) return commit(kind, header, 0);
  controls.push_back({kind, header});
  worker.outgoing.mark_busy(*this);
}

void Peer::mark_failed() {
  has_failed = is_lost = true;
  receiving = nullptr;
  filling = nullptr;
  worker.outgoing.stop(*this);
}

}  // namespace tessera
