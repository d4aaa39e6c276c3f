// Leaders do not know the lengths of uneven blocks. So each block travels in a cell of one size, which begins
// with its length, through the collective for even blocks.
#include <algorithm>
#include <cstring>

#include "algorithms.hpp"

namespace tessera::ml {

using namespace plugin;

namespace {

using Length = std::int32_t;
constexpr Length by_message = -1;

bool is(Call call, tessera_coll_operation operation) { return call.operation() == operation; }
bool sends_to_each(Call call) { return is(call, TESSERA_ALLTOALLV) || is(call, TESSERA_SCATTERV); }

Rank outgoing_count(Call call) {
  if (!sends_to_each(call)) return 1;
  return is(call, TESSERA_ALLTOALLV) || call.is_root() ? call.team().size() : 0;
}

Rank incoming_count(Call call) {
  if (is(call, TESSERA_SCATTERV)) return 1;
  return !is(call, TESSERA_GATHERV) || call.is_root() ? call.team().size() : 0;
}

Buffer outgoing(Call call, Rank index) { return sends_to_each(call) ? call.send_block(index) : call.send(); }
Buffer incoming(Call call, Rank index) {
  return is(call, TESSERA_SCATTERV) ? call.receive() : call.receive_block(index);
}

Task move_cells(LevelState& levels, Call cells) {
  if (is(cells, TESSERA_GATHER)) return gather(levels, cells);
  if (is(cells, TESSERA_SCATTER)) return scatter(levels, cells);
  return is(cells, TESSERA_ALLGATHER) ? allgather(levels, cells) : alltoall(levels, cells);
}

// The call on equal blocks. Its operation is the one before the v form.
tessera_coll_call even_form(Call call, const Buffer& first_outgoing, const Buffer& first_incoming) {
  tessera_coll_call even = call.raw();
  even.operation = static_cast<tessera_coll_operation>(call.operation() - 1);
  even.flags &= ~TESSERA_COLL_IN_PLACE;
  even.send = first_outgoing;
  even.receive = first_incoming;
  even.send_blocks = even.receive_blocks = nullptr;
  return even;
}

}  // namespace

Task move_uneven_blocks(LevelState& levels, Call call, Count room) {
  const Team team = call.team().on_channel(own_channel + 1);
  const Count cell = Count{sizeof(Length)} + room;
  const Scratch leaving{cell * outgoing_count(call)};
  const Scratch arriving{cell * incoming_count(call)};
  Transfers transfers;

  std::fill_n(leaving.data(), leaving.count, std::byte{});
  for (Rank index = 0; index < outgoing_count(call); ++index) {
    const Buffer block = outgoing(call, index);
    const Rank to = sends_to_each(call) ? index : call.root();
    const Length length = block.bytes() <= room ? static_cast<Length>(block.bytes()) : by_message;
    std::memcpy(leaving.data() + index * cell, &length, sizeof length);
    if (length > 0) block.pack(0, length, leaving.data() + index * cell + sizeof length);
    if (length == by_message && to != team.rank() && !is(call, TESSERA_ALLGATHERV))
      team.start_send(transfers, block, to);
  }

  const tessera_coll_call cells = even_form(call, leaving.items(0, leaving.count > 0 ? cell : 0),
                                            arriving.items(0, arriving.count > 0 ? cell : 0));
  co_await move_cells(levels, cells);

  bool is_truncated = false;
  // In place, a scatter's root has only a send buffer, which may be read-only.
  const bool keeps_nothing = call.in_place() && is(call, TESSERA_SCATTERV);
  for (Rank index = 0; index < incoming_count(call) && !keeps_nothing; ++index) {
    const Buffer block = incoming(call, index);
    const Rank from = is(call, TESSERA_SCATTERV) ? call.root() : index;
    Length length = 0;
    std::memcpy(&length, arriving.data() + index * cell, sizeof length);
    // An allgatherv's room is that of the longest block that its ranks expect.
    if (length > block.bytes() || (length == by_message && is(call, TESSERA_ALLGATHERV))) {
      is_truncated = true;
    } else if (length > 0) {
      block.unpack(0, length, arriving.data() + index * cell + sizeof length);
    } else if (length == by_message && from == team.rank()) {
      copy(outgoing(call, from), block);
    } else if (length == by_message) {
      team.start_receive(transfers, block, from);
    }
  }
  co_await all_of(transfers);
  if (is_truncated) throw Failure{MPI_ERR_TRUNCATE};
}

// Plugins have no operators of their own, so the figures go to rank 0 as blocks, and its decision comes back.
Task survey_blocks(Route route, Call call, Count& room) {
  struct Figures {
    Count longest = 0;
    Count blocks = 0;
  };
  const Team team = call.team();
  Figures own;
  for (Rank index = 0; index < outgoing_count(call); ++index) {
    own.longest = std::max(own.longest, outgoing(call, index).bytes());
    own.blocks += outgoing(call, index).bytes() > 0 ? 1 : 0;
  }
  std::vector<Figures> all(team.rank() == 0 ? team.size() : 0);
  tessera_coll_call part = even_form(call, Buffer::of_bytes(&own, sizeof own),
                                     Buffer::of_bytes(all.data(), all.empty() ? 0 : sizeof own));
  part.operation = TESSERA_GATHER;
  part.root = 0;
  co_await gather(route.up, part);

  Figures total;
  for (const Figures& figures : all)
    total = {std::max(total.longest, figures.longest), total.blocks + figures.blocks};
  const Count pairs = is(call, TESSERA_ALLTOALLV) ? Count{team.size()} * team.size() : team.size();
  room = 2 * total.blocks >= pairs ? total.longest : 0;
  part.operation = TESSERA_BCAST;
  part.send = part.receive = Buffer::of_bytes(&room, sizeof room);
  co_await broadcast(route.down, part, sizeof room);
}

}  // namespace tessera::ml
