// Every collective in its plainest form. Other components are tested against these.
#include <tessera/algorithms/neighbors.hpp>
#include <tessera/algorithms/scan.hpp>
#include <tessera/coll.hpp>

namespace tessera::basic {
namespace {

using namespace plugin;

Task barrier(Team team) {
  if (team.rank() != 0) {
    co_await team.exchange(Buffer::nothing(), 0, Buffer::nothing(), 0);
    co_return;
  }
  for (Rank rank = 1; rank < team.size(); ++rank) co_await team.receive(Buffer::nothing(), rank);
  for (Rank rank = 1; rank < team.size(); ++rank) co_await team.send(Buffer::nothing(), rank);
}

Task broadcast(Team team, Buffer buffer, Rank root) {
  Transfers transfers;
  if (team.rank() == root) {
    for (Rank distance = 1; distance < team.size(); ++distance)
      team.start_send(transfers, buffer, team.ahead(distance));
  } else {
    team.start_receive(transfers, buffer, root);
  }
  co_await all_of(transfers);
}

// In the collectives that only move data, each block goes straight to where it is wanted.
Task gather(Call call) {
  const Team team = call.team();
  if (!call.is_root()) {
    co_await team.send(call.send(), call.root());
    co_return;
  }
  Transfers transfers;
  for (Rank rank = 0; rank < team.size(); ++rank)
    if (rank != team.rank()) team.start_receive(transfers, call.receive_block(rank), rank);
  co_await all_of(transfers);
  copy(call.send(), call.receive_block(team.rank()));
}

Task scatter(Call call) {
  const Team team = call.team();
  if (!call.is_root()) {
    co_await team.receive(call.receive(), call.root());
    co_return;
  }
  Transfers transfers;
  for (Rank rank = 0; rank < team.size(); ++rank)
    if (rank != team.rank()) team.start_send(transfers, call.send_block(rank), rank);
  co_await all_of(transfers);
  copy(call.send_block(team.rank()), call.receive());
}

Task allgather(Call call) {
  const Team team = call.team();
  for (Rank distance = 1; distance < team.size(); ++distance) {
    const Rank from = team.behind(distance);
    co_await team.exchange(call.send(), team.ahead(distance), call.receive_block(from), from);
  }
  copy(call.send(), call.receive_block(team.rank()));
}

Task alltoall(Call call) {
  const Team team = call.team();
  for (Rank distance = 1; distance < team.size(); ++distance) {
    const Rank to = team.ahead(distance);
    const Rank from = team.behind(distance);
    co_await team.exchange(call.send_block(to), to, call.receive_block(from), from);
  }
  copy(call.send_block(team.rank()), call.receive_block(team.rank()));
}

// In round r, the ranks whose sum is r swap their blocks.
Task alltoall_in_place(Call call) {
  const Team team = call.team();
  for (Rank round = 0; round < team.size(); ++round) {
    const Rank partner = (round - team.rank() + team.size()) % team.size();
    if (partner == team.rank()) continue;
    const Buffer block = call.receive_block(partner);
    const Scratch outgoing{block.bytes()};
    copy(block, outgoing);
    co_await team.exchange(outgoing, partner, block, partner);
  }
}

// The reductions. All but the scans combine neighbours, then neighbouring pairs, and so on:
// ((0 1) (2 3)) ((4 5) 6). That order depends only on the number of ranks, and defines coll_reproducible.
//
// This one leaves the result in rank 0's `partial`.
Task reduce_to_first(Team team, const tessera_operator* op, Buffer input, Buffer partial) {
  const Scratch incoming{input};
  copy(input, partial);
  for (Rank distance = 1; distance < team.size(); distance *= 2) {
    if ((team.rank() & distance) != 0) {
      co_await team.send(partial, team.rank() - distance);
      co_return;
    }
    if (team.rank() + distance < team.size()) {
      co_await team.receive(incoming, team.rank() + distance);
      combine(op, partial, incoming, partial);
    }
  }
}

Task reduce_to(Rank root, Team team, const tessera_operator* op, Buffer input, Buffer result) {
  const Scratch partial{input};
  co_await reduce_to_first(team, op, input, partial);
  if (team.rank() == 0 && root == 0) {
    copy(partial, result);
  } else if (team.rank() == 0) {
    co_await team.send(partial, root);
  } else if (team.rank() == root) {
    co_await team.receive(result, 0);
  }
}

Task allreduce(Call call) {
  co_await reduce_to_first(call.team(), call.op(), call.send(), call.receive());
  co_await broadcast(call.team(), call.receive(), 0);
}

// One reduction per part. In place, the result may only be stored once all parts have been read.
Task reduce_scatter(Call call) {
  const Team team = call.team();
  const Scratch result{call.receive()};
  for (Rank owner = 0; owner < team.size(); ++owner)
    co_await reduce_to(owner, team, call.op(), call.input_part(owner), result);
  copy(result, call.receive());
}

struct Module {
  static constexpr std::uint32_t operations = every_operation;

  static Task start(Call call) {
    switch (call.operation()) {
      case TESSERA_BARRIER:
        return barrier(call.team());
      case TESSERA_BCAST:
        return broadcast(call.team(), call.receive(), call.root());
      case TESSERA_GATHER:
      case TESSERA_GATHERV:
        return gather(call);
      case TESSERA_SCATTER:
      case TESSERA_SCATTERV:
        return scatter(call);
      case TESSERA_ALLGATHER:
      case TESSERA_ALLGATHERV:
        return allgather(call);
      case TESSERA_ALLTOALL:
      case TESSERA_ALLTOALLV:
        return call.in_place() ? alltoall_in_place(call) : alltoall(call);
      case TESSERA_REDUCE:
        return reduce_to(call.root(), call.team(), call.op(), call.send(), call.receive());
      case TESSERA_ALLREDUCE:
        return allreduce(call);
      case TESSERA_REDUCE_SCATTER_BLOCK:
      case TESSERA_REDUCE_SCATTER:
        return reduce_scatter(call);
      case TESSERA_SCAN:
        return linear_scan(call.team(), call.op(), call.send(), call.receive());
      case TESSERA_EXSCAN:
        return linear_exclusive_scan(call.team(), call.op(), call.send(), call.receive());
      case TESSERA_NEIGHBOR_ALLGATHER:
      case TESSERA_NEIGHBOR_ALLTOALL:
        return neighbor_exchange(call);
    }
    return {};
  }
};

constexpr tessera_coll table = coll_table<Module>(TESSERA_COLL_CONCURRENT);

}  // namespace
}  // namespace tessera::basic

TESSERA_COMPONENT(.framework = "coll", .interface_version = TESSERA_COLL_VERSION, .name = "basic",
                  .description = "Every collective, in its plainest form", .priority = 10,
                  .interface = &tessera::basic::table)
