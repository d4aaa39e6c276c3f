// A bcol with only a barrier, in which all report to the first rank.
#include <tessera/bcol.h>

#include <tessera/coll.hpp>

namespace {

using namespace tessera::plugin;

Task star_barrier(Team team) {
  const Buffer signal = Buffer::nothing();
  if (team.rank() != 0) {
    co_await team.exchange(signal, 0, signal, 0);
    co_return;
  }
  for (Rank rank = 1; rank < team.size(); ++rank) co_await team.receive(signal, rank);
  for (Rank rank = 1; rank < team.size(); ++rank) co_await team.send(signal, rank);
  warn("ran a barrier of %d ranks", team.size());
}

struct Module {
  static constexpr std::uint32_t operations = operation_set({TESSERA_BARRIER});
  static Task start(Call call) { return star_barrier(call.team()); }
};

constexpr tessera_coll table = coll_table<Module>();

}  // namespace

TESSERA_COMPONENT(.framework = "bcol", .interface_version = TESSERA_BCOL_VERSION, .name = "star",
                  .description = "A barrier from outside the tree", .priority = 90, .interface = &table)
