// Collectives between two groups. Most send one message between the groups' first ranks, and do the rest
// within a group.
#include <tessera/algorithms/tuner.hpp>

namespace tessera::inter {
namespace {

using namespace plugin;

constexpr Rank leader = 0;

// One call, as this rank sees it.
struct Groups {
  Groups(Call call, const Tuner& local_tuner)
      : across{call.team()},
        local{whole_team(*call.raw().team.communicator->local), across.tag()},
        remote_size{call.raw().team.communicator->remote_size},
        tuner{local_tuner} {}

  bool leads() const { return local.rank() == leader; }

  Team across;  // Its messages go to ranks of the remote group.
  Team local;
  Rank remote_size;
  const Tuner& tuner;
};

Task barrier(Groups groups) {
  const Buffer signal = Buffer::nothing();
  constexpr Rank radix = 4;
  co_await knomial_fan_in(groups.local, leader, radix);
  if (groups.leads()) co_await groups.across.exchange(signal, leader, signal, leader);
  co_await knomial_broadcast(groups.local, signal, leader, radix);
}

Task broadcast(Groups groups, Buffer buffer, Rank root) {
  if (buffer.bytes() == 0) co_return;
  if (root == MPI_ROOT) {
    co_await groups.across.send(buffer, leader);
    co_return;
  }
  if (groups.leads()) co_await groups.across.receive(buffer, root);
  co_await groups.tuner.broadcast(groups.local, buffer, leader);
}

void start_collecting(const Groups& groups, Transfers& transfers, const Blocks& all) {
  for (Rank rank = 0; rank < groups.remote_size; ++rank)
    start_receiving_block(groups.across, transfers, all[rank], rank);
}

Task gather(Groups groups, Call call) {
  Transfers transfers;
  if (call.root() == MPI_ROOT) {
    start_collecting(groups, transfers, Blocks::received_by(call));
  } else {
    start_sending_block(groups.across, transfers, call.send(), call.root());
  }
  co_await all_of(transfers);
}

Task scatter(Groups groups, Call call) {
  Transfers transfers;
  if (call.root() == MPI_ROOT) {
    for (Rank rank = 0; rank < groups.remote_size; ++rank)
      start_sending_block(groups.across, transfers, call.send_block(rank), rank);
  } else {
    start_receiving_block(groups.across, transfers, call.receive(), call.root());
  }
  co_await all_of(transfers);
}

// Only the other group knows the sizes of this one's blocks, so its leader collects them.
Task allgather(Groups groups, Buffer own, Blocks all) {
  const std::vector<Count> starts = all.packed_starts(groups.remote_size);
  const Scratch staging{starts.back()};
  const Parts packed = Parts::at(staging, starts);
  Transfers transfers;
  start_sending_block(groups.across, transfers, own, leader);
  if (groups.leads()) start_collecting(groups, transfers, packed);
  co_await all_of(transfers);
  if (staging.count == 0) co_return;
  co_await groups.tuner.broadcast(groups.local, staging, leader);
  for (Rank rank = 0; rank < groups.remote_size; ++rank) copy(packed[rank], all[rank]);
}

// In round r, the ranks whose sum is r, modulo the size of the larger group, swap their blocks.
Task alltoall(Groups groups, Blocks outgoing, Blocks incoming) {
  constexpr Rank window = 16;
  const Rank rounds = std::max(groups.local.size(), groups.remote_size);
  Transfers transfers;
  for (Rank round = 0; round < rounds; ++round) {
    const Rank partner = (round - groups.local.rank() + rounds) % rounds;
    if (partner < groups.remote_size) {
      start_sending_block(groups.across, transfers, outgoing[partner], partner);
      start_receiving_block(groups.across, transfers, incoming[partner], partner);
    }
    if ((round + 1) % window == 0) co_await all_of(transfers);
  }
  co_await all_of(transfers);
}

// The leader sends its group's reduction to a remote rank, and meanwhile receives `incoming` from that rank.
Task send_reduction(Groups groups, Operator op, Buffer input, Rank peer, Buffer incoming) {
  const Scratch sum{groups.leads() ? input.count : 0, input.type};
  co_await groups.tuner.reduce(groups.local, op, input, sum, leader);
  if (groups.leads()) co_await exchange_blocks(groups.across, sum, peer, incoming, peer);
}

Task reduce(Groups groups, Call call) {
  if (call.root() == MPI_ROOT) {
    co_await receive_block(groups.across, call.receive(), leader);
  } else if (call.send().bytes() != 0) {
    co_await send_reduction(groups, call.op(), call.send(), call.root(), Buffer::nothing());
  }
}

Task allreduce(Groups groups, Call call) {
  if (call.send().bytes() == 0) co_return;
  co_await send_reduction(groups, call.op(), call.send(), leader, call.receive());
  co_await groups.tuner.broadcast(groups.local, call.receive(), leader);
}

// Both groups' inputs have one length, and each cuts the other's reduction by its own counts.
Task reduce_scatter(Groups groups, Call call) {
  if (call.send().bytes() == 0) co_return;
  std::vector<Count> starts{0};
  for (Rank rank = 0; rank < groups.local.size(); ++rank)
    starts.push_back(starts.back() + call.input_part(rank).bytes());
  const Scratch remote_sum{groups.leads() ? starts.back() : 0};
  co_await send_reduction(groups, call.op(), call.send(), leader, remote_sum);
  co_await linear_scatter(groups.local, Parts::at(remote_sum, starts), call.receive(), leader);
}

class Module {
 public:
  static constexpr std::uint32_t operations =
      Tuner::operations & ~operation_set({TESSERA_SCAN, TESSERA_EXSCAN});

  static bool serves(const tessera_team& team) { return team.communicator->remote_size != 0; }

  // The team's processes are those of the local group.
  explicit Module(const tessera_team& team) : tuner_{team} {}

  int start(Call call, tessera_coll_task** task) const {
    if (is_rooted(call.operation()) && call.root() == MPI_PROC_NULL) return MPI_SUCCESS;
    return Execution::launch(task_for(Groups{call, tuner_}, call), task);
  }

 private:
  static Task task_for(const Groups& groups, Call call) {
    switch (call.operation()) {
      case TESSERA_BARRIER:
        return barrier(groups);
      case TESSERA_BCAST:
        return broadcast(groups, call.receive(), call.root());
      case TESSERA_GATHER:
      case TESSERA_GATHERV:
        return gather(groups, call);
      case TESSERA_SCATTER:
      case TESSERA_SCATTERV:
        return scatter(groups, call);
      case TESSERA_ALLGATHER:
      case TESSERA_ALLGATHERV:
        return allgather(groups, call.send(), Blocks::received_by(call));
      case TESSERA_ALLTOALL:
      case TESSERA_ALLTOALLV:
        return alltoall(groups, Blocks::sent_by(call), Blocks::received_by(call));
      case TESSERA_REDUCE:
        return reduce(groups, call);
      case TESSERA_ALLREDUCE:
        return allreduce(groups, call);
      case TESSERA_REDUCE_SCATTER_BLOCK:
      case TESSERA_REDUCE_SCATTER:
        return reduce_scatter(groups, call);
      default:
        return {};
    }
  }

  Tuner tuner_;
};

constexpr tessera_coll table = coll_table<Module>();

}  // namespace
}  // namespace tessera::inter

TESSERA_COMPONENT(.framework = "coll", .interface_version = TESSERA_COLL_VERSION, .name = "inter",
                  .description = "Collectives on intercommunicators", .priority = 40,
                  .interface = &tessera::inter::table)
