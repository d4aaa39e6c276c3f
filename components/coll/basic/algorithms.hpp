// Every collective in its plainest form. Other components are tested against these.
#pragma once

#include <tessera/coll.hpp>

namespace tessera::basic {

using plugin::Call;
using plugin::Task;

Task barrier(plugin::Team team);
Task broadcast(plugin::Team team, plugin::Buffer buffer, plugin::Rank root);
Task gather(Call call);
Task scatter(Call call);
Task allgather(Call call);
Task alltoall(Call call);
Task alltoall_in_place(Call call);
Task neighbor_exchange(Call call);

Task reduce(Call call);
Task allreduce(Call call);
Task reduce_scatter(Call call);
Task scan(Call call);
Task exclusive_scan(Call call);

}  // namespace tessera::basic
