#include "algorithms.hpp"

namespace tessera::basic {
namespace {

struct Module {
  static constexpr std::uint32_t operations = plugin::every_operation;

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
        return reduce(call);
      case TESSERA_ALLREDUCE:
        return allreduce(call);
      case TESSERA_REDUCE_SCATTER_BLOCK:
      case TESSERA_REDUCE_SCATTER:
        return reduce_scatter(call);
      case TESSERA_SCAN:
        return scan(call);
      case TESSERA_EXSCAN:
        return exclusive_scan(call);
      case TESSERA_NEIGHBOR_ALLGATHER:
      case TESSERA_NEIGHBOR_ALLTOALL:
        return neighbor_exchange(call);
    }
    return {};
  }
};

constexpr tessera_coll table = plugin::coll_table<Module>();

}  // namespace
}  // namespace tessera::basic

TESSERA_COMPONENT(.framework = "coll", .interface_version = TESSERA_COLL_VERSION, .name = "basic",
                  .description = "Every collective, in its plainest form", .priority = 10,
                  .interface = &tessera::basic::table)
