#include "engine/messaging/devices/device_offer.hpp"

#include <algorithm>

#include "engine/objects/datatype/device_mover.hpp"

namespace tessera {
namespace {

// A sample costs a copy from the device. Later samples are for a receiver that could not use the first ones.
bool is_time_for_sample(std::uint32_t offers_made) {
  constexpr std::uint32_t first_offers = 4;
  constexpr std::uint32_t period = 64;
  return offers_made < first_offers || offers_made % period == 0;
}

Sample sample_of(const Buffer& buffer) {
  Sample sample{};
  pack(buffer, 0, sample);
  return sample;
}

}  // namespace

// Memory that is not shareable may get new pages under the same id, which a cache of registrations would not
// notice.
bool btl_takes(const Peer& peer, const Buffer& buffer) {
  return peer.channel.bulk_btl != 0 && is_one_run_on_device(buffer, buffer.bytes()) &&
         buffer.type->memory()->is_shareable != 0 &&
         (peer.channel.limits.memory_kinds & buffer.type->memory()->kind) != 0;
}

std::optional<DeviceOffer> make_device_offer(Peer& to, const Request& send) try {
  if (send.total < Count{sizeof(Sample)} || !is_one_run_on_device(send.buffer, send.total) ||
      to.channel.limits.largest_fragment < sizeof(Announcement) + sizeof(DeviceOffer))
    return std::nullopt;
  DeviceOffer offer{};
  if (to.is_neighbour) {
    const accelerator::Memory& memory = *send.buffer.type->memory();
    const std::optional<accelerator::SharedAllocation> allocation = accelerator::share(memory);
    if (!allocation) return std::nullopt;
    offer.allocation = *allocation;
    offer.offset = memory.bytes - memory.room_at(send.buffer.data());
  } else if (!btl_takes(to, send.buffer) ||
             send.total < static_cast<Count>(to.channel.limits.smallest_bulk)) {
    return std::nullopt;
  }
  offer.has_sample = is_time_for_sample(to.device_offers_made++) ? 1 : 0;
  if (offer.has_sample != 0) offer.sample = sample_of(send.buffer);
  return offer;
} catch (const std::exception&) {
  return std::nullopt;  // If the failure lasts, the frames report it.
}

std::optional<DirectReceive> DirectReceive::begin(const Request& receive, Peer& from,
                                                  const DeviceOffer* offer) try {
  Peer::Proof& proof = receive.buffer.is_on_device() ? from.into_device : from.into_host;
  if (proof == Peer::Proof::passed) return DirectReceive{proof, std::nullopt};
  if (proof == Peer::Proof::failed || offer == nullptr || offer->has_sample == 0 ||
      receive.total < Count{sizeof(Sample)})
    return std::nullopt;
  // Overwrite the start of the buffer. If it held the sample already, a transfer that moves nothing would
  // pass.
  Sample different{};
  std::ranges::transform(offer->sample, different.begin(), [](std::byte byte) { return ~byte; });
  unpack(receive.buffer, 0, different);
  return DirectReceive{proof, offer->sample};
} catch (const std::exception&) {
  return std::nullopt;
}

bool DirectReceive::end(const Request& receive, bool has_succeeded) const {
  try {
    has_succeeded = has_succeeded && (!sample_ || sample_of(receive.buffer) == *sample_);
  } catch (const std::exception&) {
    has_succeeded = false;
  }
  if (*proof_ != Peer::Proof::failed) *proof_ = has_succeeded ? Peer::Proof::passed : Peer::Proof::failed;
  if (!has_succeeded)
    accelerator::explain_once("a direct copy from a peer has failed, so its messages go in frames");
  return has_succeeded;
}

bool take_by_mapping(const Request& receive, Peer& from, const DeviceOffer& offer) {
  if (!receive.buffer.is_on_device()) return false;
  const std::optional<DirectReceive> direct = DirectReceive::begin(receive, from, &offer);
  if (!direct) return false;
  const std::shared_ptr<std::byte> allocation =
      accelerator::map(from.process, offer.allocation, *receive.buffer.type->memory());
  if (!allocation) return false;
  bool has_succeeded = true;
  try {
    move_on_devices(Direction::unpack, receive.buffer,
                    {allocation.get() + offer.offset, static_cast<std::size_t>(receive.total)});
  } catch (const std::exception&) {
    has_succeeded = false;
  }
  if (!direct->end(receive, has_succeeded)) return false;
  accelerator::explain_once("long messages within a host from device to device, by IPC");
  return true;
}

}  // namespace tessera
