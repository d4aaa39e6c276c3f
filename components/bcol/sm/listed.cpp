// The collectives in which a rank knows only its own blocks. Ranks must agree on the room that a round takes,
// so it has a fixed capacity, and each rank posts a list that says where its blocks lie.
#include <algorithm>
#include <optional>
#include <span>

#include "algorithms.hpp"

namespace tessera::bcol_sm {

using namespace plugin;

namespace {

struct Entry {
  static constexpr std::uint32_t by_message = UINT32_MAX;

  Rank destination;
  std::uint32_t offset;
  std::uint32_t bytes;
};

// In the flag slot. A longer list lies at the start of the data buffer.
struct ListHead {
  static constexpr std::int32_t most_entries = 3;

  std::int32_t length;  // Negative if not even the list has room.
  Entry entries[most_entries];
};
static_assert(sizeof(ListHead) <= slot_bytes);

ListHead& head_of(const SharedSegment& segment, Rank rank) {
  return *reinterpret_cast<ListHead*>(segment.slot_payload(rank));
}

std::span<Entry> list_of(const SharedSegment& segment, Rank rank, std::int32_t length) {
  Entry* first = length <= ListHead::most_entries ? head_of(segment, rank).entries
                                                  : reinterpret_cast<Entry*>(segment.payload(rank));
  return {first, static_cast<std::size_t>(std::max(length, 0))};
}

struct Edge {
  Rank peer;  // MPI_PROC_NULL if there is nothing to move.
  Buffer block;
  int channel = 0;  // On a grid the two neighbours in a dimension may be one rank.
};

// One rank's blocks in any of these collectives, without the one that it keeps.
class Edges {
 public:
  explicit Edges(Call call) : call_{call}, neighbors_{call.raw().neighbors} {}

  int outgoing_count() const {
    if (neighbors_ != nullptr) return neighbors_->destination_count;
    if (is(TESSERA_GATHERV)) return call_.is_root() ? 0 : 1;
    return is(TESSERA_SCATTERV) && !call_.is_root() ? 0 : call_.team().size();
  }

  int incoming_count() const {
    if (neighbors_ != nullptr) return neighbors_->source_count;
    if (is(TESSERA_SCATTERV)) return call_.is_root() ? 0 : 1;
    return is(TESSERA_GATHERV) && !call_.is_root() ? 0 : call_.team().size();
  }

  std::optional<Rank> only_writer_of_pair() const {
    if (is(TESSERA_GATHERV)) return 1 - call_.root();
    return is(TESSERA_SCATTERV) ? std::optional{call_.root()} : std::nullopt;
  }

  bool sends_one_block() const { return is(TESSERA_GATHERV) || is(TESSERA_NEIGHBOR_ALLGATHER); }

  Edge outgoing(int index) const {
    const Buffer block = sends_one_block() ? call_.send() : call_.send_block(index);
    if (neighbors_ != nullptr) return {neighbors_->destinations[index], block, is_grid() ? index & 1 : 0};
    return to_other(is(TESSERA_GATHERV) ? call_.root() : index, block);
  }

  Edge incoming(int index) const {
    if (neighbors_ != nullptr)
      return {neighbors_->sources[index], call_.receive_block(index), is_grid() ? ~index & 1 : 0};
    return is(TESSERA_SCATTERV) ? to_other(call_.root(), call_.receive())
                                : to_other(index, call_.receive_block(index));
  }

  // Finds an incoming block in its sender's list. Null if the two disagree on the topology.
  const Entry* find(int index, std::span<const Entry> list) const {
    const Rank rank = call_.team().rank();
    if (neighbors_ == nullptr || is_grid()) {
      const std::size_t place = is_grid() ? index ^ 1 : is(TESSERA_GATHERV) ? 0 : rank;
      return place < list.size() ? &list[place] : nullptr;
    }
    const Rank* sources = neighbors_->sources;
    auto earlier = std::count(sources, sources + index, sources[index]);
    for (const Entry& entry : list)
      if (entry.destination == rank && earlier-- == 0) return &entry;
    return nullptr;
  }

  void keep_own_block() const {
    const Rank rank = call_.team().rank();
    if (is(TESSERA_ALLTOALLV)) copy(call_.send_block(rank), call_.receive_block(rank));
    if (is(TESSERA_GATHERV) && call_.is_root()) copy(call_.send(), call_.receive_block(rank));
    if (is(TESSERA_SCATTERV) && call_.is_root()) copy(call_.send_block(rank), call_.receive());
  }

 private:
  bool is(tessera_coll_operation operation) const { return call_.operation() == operation; }
  bool is_grid() const { return neighbors_ != nullptr && neighbors_->cartesian != 0; }

  Edge to_other(Rank peer, const Buffer& block) const {
    return {peer == call_.team().rank() || block.bytes() == 0 ? MPI_PROC_NULL : peer, block};
  }

  Call call_;
  const tessera_neighbors* neighbors_;
};

// In a team of two, a rank's block for itself cannot be posted, since the other rank may overwrite a post
// once it has read it.
bool is_loop_in_pair(const SharedSegment& segment, const Edge& edge) {
  return segment.size() == 2 && edge.peer == segment.rank();
}

// Calls send(edge) for each block that is not posted.
template <class Send>
void post_list(SharedSegment& segment, const Edges& edges, Count piece, Count capacity, Send send) {
  const int count = edges.outgoing_count();
  Count used = count <= ListHead::most_entries ? 0 : in_whole_lines(count * Count{sizeof(Entry)});
  const std::int32_t length = used <= capacity ? count : -1;
  const std::span<Entry> list = list_of(segment, segment.rank(), length);
  bool has_posted_the_one_block = false;
  for (int index = 0; index < count; ++index) {
    const Edge edge = edges.outgoing(index);
    const Count bytes = edge.peer != MPI_PROC_NULL ? edge.block.bytes() : 0;
    Entry entry{edge.peer, static_cast<std::uint32_t>(used), static_cast<std::uint32_t>(bytes)};
    const bool has_room = has_posted_the_one_block || (bytes <= piece && used + bytes <= capacity);
    if (!has_room || is_loop_in_pair(segment, edge)) {
      entry.offset = Entry::by_message;
      send(edge);
    } else if (has_posted_the_one_block) {
      entry.offset -= static_cast<std::uint32_t>(in_whole_lines(bytes));
    } else if (bytes > 0) {
      segment.write(used, edge.block);
      used += in_whole_lines(bytes);
      has_posted_the_one_block = edges.sends_one_block();
    }
    if (length >= 0) list[index] = entry;
  }
  head_of(segment, segment.rank()).length = length;
  segment.post();
  for (int index = 0; index < count; ++index)
    if (const Rank peer = edges.outgoing(index).peer; peer != MPI_PROC_NULL) segment.wake(peer);
}

}  // namespace

Task exchange_listed(Turn, SharedSegment& segment, Call call, Count piece, Count capacity) {
  const Team team = call.team();
  const Edges edges{call};
  Transfers transfers;
  const auto send = [&](const Edge& edge) {
    team.on_channel(edge.channel).start_send(transfers, edge.block, edge.peer);
  };

  // Two ranks hand memory back and forth, so one that may be a reader awaits the post even if it is empty.
  const bool is_pair = segment.size() == 2;
  const std::optional<Rank> writer = edges.only_writer_of_pair();
  if (writer) {
    segment.begin_one_way_round(*writer, capacity, 0);
  } else {
    segment.begin_mutual_round(capacity, 0);
  }
  if (edges.outgoing_count() > 0 || (is_pair && !writer)) {
    co_await segment.room();
    post_list(segment, edges, piece, capacity, send);
    if (is_pair) segment.wake_all();
  }
  // After an error the round must still end, since others wait for that.
  int error = without_exceptions([&] {
    edges.keep_own_block();
    return MPI_SUCCESS;
  });
  if (is_pair && writer != segment.rank()) co_await segment.all_posts();
  for (int index = 0; index < edges.incoming_count(); ++index) {
    const Edge edge = edges.incoming(index);
    if (edge.peer == MPI_PROC_NULL) continue;
    co_await segment.post_of(edge.peer);
    const std::int32_t length = is_loop_in_pair(segment, edge) ? -1 : head_of(segment, edge.peer).length;
    const Entry* entry = edges.find(index, list_of(segment, edge.peer, length));
    if (length < 0 || (entry != nullptr && entry->offset == Entry::by_message)) {
      team.on_channel(edge.channel).start_receive(transfers, edge.block, edge.peer);
    } else if (entry == nullptr || entry->bytes > edge.block.bytes()) {
      error = MPI_ERR_TRUNCATE;
    } else if (entry->bytes > 0) {
      edge.block.unpack(0, entry->bytes, segment.payload(edge.peer) + entry->offset);
    }
  }
  segment.end_round();
  co_await all_of(transfers);
  require(error);
}

}  // namespace tessera::bcol_sm
