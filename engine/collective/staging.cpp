#include "engine/collective/staging.hpp"

#include <algorithm>

namespace tessera {
namespace {

using Filter = HostCopy::Filter;

bool none(std::size_t) { return false; }

// The blocks for MPI_PROC_NULL need not exist.
Filter real_ones(const std::int32_t* neighbors) {
  return [neighbors](std::size_t index) { return neighbors[index] != MPI_PROC_NULL; };
}

// The blocks of one side of a collective. Empty if none is on a device.
std::vector<Buffer> device_blocks(const tessera_buffer& first, const tessera_buffer* list, int count,
                                  const Filter& exists, Placements& placements) {
  std::vector<Buffer> blocks;
  if (list != nullptr) {
    for (std::size_t index = 0; index < static_cast<std::size_t>(count); ++index) {
      const Buffer block = Buffer::from(list[index]);
      blocks.push_back(!exists || exists(index) ? placements.of(block) : block);
    }
    if (std::ranges::none_of(blocks, &Buffer::is_on_device)) blocks.clear();
  } else if (const Buffer block = placements.of(Buffer::from(first)); block.is_on_device()) {
    for (int index = 0; index < count; ++index)
      blocks.push_back(
          {displaced(block.base, index * block.count * block.type->extent), block.count, block.type});
  }
  return blocks;
}

std::vector<tessera_buffer> list_of(const HostCopy& copy) {
  std::vector<tessera_buffer> list(copy.size());
  for (std::size_t index = 0; index < list.size(); ++index) list[index] = copy.buffer(index);
  return list;
}

void send_from(Collective& collective, const HostCopy& copy) {
  if (collective.send_blocks != nullptr) return collective.set_send_blocks(list_of(copy));
  collective.set_send(copy.buffer());
}

void receive_into(Collective& collective, const HostCopy& copy) {
  if (collective.receive_blocks != nullptr) return collective.set_receive_blocks(list_of(copy));
  collective.set_receive(copy.buffer());
}

}  // namespace

std::unique_ptr<Staging> Staging::of(Collective& collective) {
  Staging staging;
  Placements placements;
  if (collective.is_reduction()) {
    staging.stage_reduction(collective, placements);
  } else {
    staging.stage_movement(collective, placements);
  }
  if (staging.sides_.empty()) return nullptr;
  accelerator::explain_once("collectives on copies in host memory");
  return std::make_unique<Staging>(std::move(staging));
}

void Staging::stage_reduction(Collective& collective, Placements& placements) {
  if (const Buffer input = placements.of(Buffer::from(collective.send)); input.is_on_device()) {
    const bool is_result = collective.is_in_place() && collective.receive.count > 0;
    const Side& side = sides_.emplace_back(Side{HostCopy{input}, {}, is_result ? Filter{} : none});
    const Count shift =
        reinterpret_cast<Count>(side.copy.buffer().base) - reinterpret_cast<Count>(input.base);
    collective.send.base = side.copy.buffer().base;
    if (is_result) collective.receive.base = collective.send.base;
    if (collective.send_blocks != nullptr) {
      std::vector<tessera_buffer> parts(collective.send_blocks,
                                        collective.send_blocks + collective.team.size);
      for (tessera_buffer& part : parts) part.base = displaced(part.base, shift);
      collective.set_send_blocks(std::move(parts));
    }
  }
  if (collective.is_in_place()) return;
  if (const Buffer result = placements.of(Buffer::from(collective.receive)); result.is_on_device())
    collective.receive.base = sides_.emplace_back(Side{HostCopy{result}, none, {}}).copy.buffer().base;
}

// In a broadcast or an in-place call one buffer lies within the other, so only the outer one is copied.
void Staging::stage_movement(Collective& collective, Placements& placements) {
  const bool is_broadcast = collective.operation == TESSERA_BCAST;
  const bool are_one = is_broadcast || collective.is_in_place();
  const bool only_sends = is_broadcast ? collective.is_root() : are_one && collective.is_scatter();
  const auto own = static_cast<std::size_t>(collective.team.rank);
  const tessera_neighbors* neighbors = collective.neighbors;

  if (!are_one || only_sends) {
    const Filter exists =
        collective.operation == TESSERA_NEIGHBOR_ALLTOALL ? real_ones(neighbors->destinations) : Filter{};
    const std::vector<Buffer> blocks = device_blocks(collective.send, collective.send_blocks,
                                                     collective.blocks_to_send(), exists, placements);
    if (!blocks.empty()) {
      const HostCopy& copy = sides_.emplace_back(Side{HostCopy{blocks}, exists, none}).copy;
      send_from(collective, copy);
      if (are_one) collective.set_receive(copy.buffer(is_broadcast ? 0 : own));
    }
    if (only_sends) return;
  }

  const Filter exists = neighbors != nullptr ? real_ones(neighbors->sources) : Filter{};
  const std::vector<Buffer> blocks = device_blocks(collective.receive, collective.receive_blocks,
                                                   collective.blocks_to_receive(), exists, placements);
  if (blocks.empty()) return;
  Side& side = sides_.emplace_back(Side{HostCopy{blocks}, none, exists});
  receive_into(collective, side.copy);
  if (!are_one) return;
  if (is_broadcast || collective.operation == TESSERA_ALLTOALL || collective.operation == TESSERA_ALLTOALLV) {
    send_from(collective, side.copy);
    if (!is_broadcast) side.loads = {};
  } else {
    collective.set_send(side.copy.buffer(own));
    side.loads = [own](std::size_t index) { return index == own; };
  }
}

void Staging::load() const {
  for (const Side& side : sides_) side.copy.load(side.loads);
}

void Staging::store() const {
  for (const Side& side : sides_) side.copy.store(side.stores);
}

}  // namespace tessera
