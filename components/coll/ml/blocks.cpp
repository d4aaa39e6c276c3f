// A leader keeps one packed row for each rank that it represents, in the order of Hierarchy::represented_by.
// As it is the first of each of its groups, its rows from a lower level are already in place on the next.
#include <algorithm>

#include "algorithms.hpp"

namespace tessera::ml {

using namespace plugin;

namespace {

// The rows of each member of this rank's group, one after another from `start`.
std::vector<tessera_buffer> members_rows(const LevelState& levels, int level, const Buffer& start,
                                         Count row_bytes) {
  std::vector<tessera_buffer> blocks;
  Count offset = 0;
  for (const int rows : levels.stack().levels[level].ranks_represented) {
    blocks.push_back(start.items(offset, rows * row_bytes));
    offset += blocks.back().count;
  }
  return blocks;
}

bool all_equal(const std::vector<tessera_buffer>& blocks) {
  return std::all_of(blocks.begin(), blocks.end(),
                     [&](const tessera_buffer& block) { return block.count == blocks.front().count; });
}

// Gathers rows at the leader of one level, or scatters them from it.
Task move_rows(LevelState& levels, Call call, int level, bool upward, Buffer rows, Count row_bytes) {
  if (!levels.works_on(level)) co_return;
  const std::vector<tessera_buffer> blocks = members_rows(levels, level, rows, row_bytes);
  const bool equal = all_equal(blocks);
  const tessera_coll_operation gathering = equal ? TESSERA_GATHER : TESSERA_GATHERV;
  const tessera_coll_operation scattering = equal ? TESSERA_SCATTER : TESSERA_SCATTERV;
  tessera_coll_call part = levels.part_of(call, upward ? gathering : scattering, level);
  (upward ? part.send : part.receive) = rows.items(0, blocks[part.team.rank].count);
  if (levels.leads_on(level)) {
    part.flags |= TESSERA_COLL_IN_PLACE;
    if (equal) (upward ? part.receive : part.send) = blocks.front();
    if (!equal) (upward ? part.receive_blocks : part.send_blocks) = blocks.data();
  }
  co_await levels.run(level, part);
}

Task gather_rows(LevelState& levels, Call call, int depth, Buffer rows, Count row_bytes) {
  for (int level = 0; level < depth; ++level) co_await move_rows(levels, call, level, true, rows, row_bytes);
}

Task scatter_rows(LevelState& levels, Call call, int depth, Buffer rows, Count row_bytes) {
  for (int level = depth - 1; level >= 0; --level)
    co_await move_rows(levels, call, level, false, rows, row_bytes);
}

// Between the user's blocks, which are in rank order, and packed ones in the order of gathering.
void pack_blocks(Call call, const std::vector<Rank>& order, const Buffer& packed, Count bytes) {
  for (Count place = 0; place < std::ssize(order); ++place)
    copy(call.send_block(order[place]), packed.items(place * bytes, bytes));
}

void unpack_blocks(Call call, const std::vector<Rank>& order, const Buffer& packed, Count bytes) {
  for (Count place = 0; place < std::ssize(order); ++place)
    copy(packed.items(place * bytes, bytes), call.receive_block(order[place]));
}

// Copies a matrix of blocks, `height` by `width`, from one whose rows are longer, and transposes it if asked.
void copy_matrix(const std::byte* from, Count from_width, std::byte* to, Count to_width, Count height,
                 Count width, bool transpose, Count bytes) {
  for (Count row = 0; row < height; ++row) {
    for (Count column = 0; column < width; ++column) {
      const Count place = transpose ? column * to_width + row : row * to_width + column;
      std::copy_n(from + (row * from_width + column) * bytes, bytes, to + place * bytes);
    }
  }
}

// Each leader on the top level sends every other leader the columns for that leader's ranks.
Task swap_columns(LevelState& levels, Call call, Buffer rows, Count bytes) {
  const Count size = call.team().size();
  const Count held = levels.stack().ranks_represented(levels.top());
  const Scratch outgoing{rows};
  const Scratch incoming{rows};
  const std::vector<tessera_buffer> sends = members_rows(levels, levels.top(), outgoing, held * bytes);
  const std::vector<tessera_buffer> receives = members_rows(levels, levels.top(), incoming, held * bytes);

  Count column = 0;
  for (const Buffer block : sends) {
    const Count width = block.count / (held * bytes);
    copy_matrix(rows.data() + column * bytes, size, block.data(), width, held, width, false, bytes);
    column += width;
  }
  const bool equal = all_equal(sends);
  tessera_coll_call part = levels.part_of(call, equal ? TESSERA_ALLTOALL : TESSERA_ALLTOALLV, levels.top());
  if (equal) {
    part.send = sends.front();
    part.receive = receives.front();
  } else {
    part.send_blocks = sends.data();
    part.receive_blocks = receives.data();
  }
  co_await levels.run(levels.top(), part);
  // The received matrix has a row for each sender in the communicator, and a column for each receiver here.
  copy_matrix(incoming.data(), held, rows.data(), size, size, held, true, bytes);
}

}  // namespace

Task gather(LevelState& levels, Call call) {
  const Team team = call.team().on_channel(own_channel);
  const Count bytes = call.send().bytes();
  const Scratch rows{bytes *
                     (call.is_root() ? team.size() : levels.stack().ranks_represented(levels.depth()))};
  copy(call.send(), rows);
  co_await gather_rows(levels, call, levels.depth(), rows, bytes);
  if (call.root() != 0 && team.rank() == 0) co_await team.send(rows, call.root());
  if (call.root() != 0 && call.is_root()) co_await team.receive(rows, 0);
  if (call.is_root()) unpack_blocks(call, levels.stack().gathering_order(call.team().raw()), rows, bytes);
}

Task scatter(LevelState& levels, Call call) {
  const Team team = call.team().on_channel(own_channel);
  const Count bytes = call.receive().bytes();
  const Scratch rows{bytes *
                     (call.is_root() ? team.size() : levels.stack().ranks_represented(levels.depth()))};
  if (call.is_root()) pack_blocks(call, levels.stack().gathering_order(call.team().raw()), rows, bytes);
  if (call.root() != 0 && call.is_root()) co_await team.send(rows, 0);
  if (call.root() != 0 && team.rank() == 0) co_await team.receive(rows, call.root());
  co_await scatter_rows(levels, call, levels.depth(), rows, bytes);
  if (!call.in_place()) copy(rows.items(0, bytes), call.receive());
}

Task allgather(LevelState& levels, Call call) {
  const Team team = call.team();
  const int top = levels.top();
  const Count bytes = call.receive().bytes();
  const Scratch rows{bytes * levels.stack().ranks_represented(top)};
  const Scratch all{bytes * team.size()};
  copy(call.send(), rows);
  co_await gather_rows(levels, call, top, rows, bytes);
  if (levels.works_on(top)) {
    const std::vector<tessera_buffer> blocks = members_rows(levels, top, all, bytes);
    tessera_coll_call part =
        levels.part_of(call, all_equal(blocks) ? TESSERA_ALLGATHER : TESSERA_ALLGATHERV, top);
    part.send = rows;
    if (all_equal(blocks)) part.receive = blocks.front();
    if (!all_equal(blocks)) part.receive_blocks = blocks.data();
    co_await levels.run(top, part);
  }
  for (int level = top - 1; level >= 0; --level) {
    if (!levels.works_on(level)) continue;
    tessera_coll_call part = levels.part_of(call, TESSERA_BCAST, level);
    part.send = part.receive = all;
    co_await levels.run(level, part);
  }
  unpack_blocks(call, levels.stack().gathering_order(call.team().raw()), all, bytes);
}

Task alltoall(LevelState& levels, Call call) {
  const int top = levels.top();
  const Count bytes = call.receive().bytes();
  const Count row_bytes = bytes * call.team().size();
  const std::vector<Rank>& order = levels.stack().gathering_order(call.team().raw());
  const Scratch rows{row_bytes * levels.stack().ranks_represented(top)};
  pack_blocks(call, order, rows, bytes);
  co_await gather_rows(levels, call, top, rows, row_bytes);
  if (levels.works_on(top)) co_await swap_columns(levels, call, rows, bytes);
  co_await scatter_rows(levels, call, top, rows, row_bytes);
  unpack_blocks(call, order, rows, bytes);
}

}  // namespace tessera::ml
