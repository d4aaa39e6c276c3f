// A coll component that takes over MPI_Barrier, MPI_Ibarrier and MPI_Barrier_init, and leaves every other
// collective to the components below it. docs/plugins.md explains the parts.
#include <tessera/coll.hpp>

namespace {

using namespace tessera::plugin;

// Users set it as coll_example_radix. Ranks must build the same tree, so it is a steering parameter.
const Param<int> radix{"radix",
                       4,
                       "Children of a rank in the barrier's tree",
                       {.minimum = 1, .maximum = 1024, .steering = true}};

// Arrivals go up a tree, and the release comes down it.
Task tree_barrier(Team team, int children) {
  const Buffer signal = Buffer::nothing();
  const Rank parent = team.rank() == 0 ? MPI_PROC_NULL : (team.rank() - 1) / children;
  const Rank first_child = team.rank() * children + 1;
  const Rank end = std::min(first_child + children, team.size());

  for (Rank child = first_child; child < end; ++child) co_await team.receive(signal, child);
  co_await team.exchange(signal, parent, signal, parent);
  for (Rank child = first_child; child < end; ++child) co_await team.send(signal, child);
}

// One is made for each group of ranks, at its first collective.
class Module {
 public:
  static constexpr std::uint32_t operations = operation_set({TESSERA_BARRIER});

  explicit Module(const tessera_team& team) : children_{agreed(team, radix)} {
    note("barriers use a tree of radix %d", children_);
  }

  Task start(Call call) const { return tree_barrier(call.team(), children_); }

 private:
  int children_;
};

constexpr tessera_coll table = coll_table<Module>();

}  // namespace

// The priority is above that of ml, which would otherwise take the barrier.
TESSERA_COMPONENT(.framework = "coll", .interface_version = TESSERA_COLL_VERSION, .name = "example",
                  .description = "A barrier on a tree, as an example for plugin authors", .priority = 80,
                  .interface = &table)
