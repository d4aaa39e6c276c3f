// The reductions. All but the scans combine neighbours, then neighbouring pairs, and so on:
// ((0 1) (2 3)) ((4 5) 6). That order depends only on the number of ranks, and defines coll_reproducible.
#include "algorithms.hpp"

namespace tessera::basic {

using namespace plugin;

namespace {

// Leaves the result in rank 0's `partial`.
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

}  // namespace

Task reduce(Call call) { return reduce_to(call.root(), call.team(), call.op(), call.send(), call.receive()); }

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

Task scan(Call call) {
  const Team team = call.team();
  if (team.rank() == 0) {
    copy(call.send(), call.receive());
  } else {
    const Scratch before{call.send()};
    co_await team.receive(before, team.rank() - 1);
    combine(call.op(), before, call.send(), call.receive());
  }
  if (team.rank() + 1 < team.size()) co_await team.send(call.receive(), team.rank() + 1);
}

Task exclusive_scan(Call call) {
  const Team team = call.team();
  const Scratch including_own{call.send()};
  copy(call.send(), including_own);
  if (team.rank() > 0) {
    co_await team.receive(call.receive(), team.rank() - 1);
    combine(call.op(), call.receive(), including_own, including_own);
  }
  if (team.rank() + 1 < team.size()) co_await team.send(including_own, team.rank() + 1);
}

}  // namespace tessera::basic
