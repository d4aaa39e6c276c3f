#include "ladder.hpp"

#include <algorithm>
#include <tessera/algorithms/tuner.hpp>

namespace tessera::ml {

using namespace plugin;

Ladder::Ladder(Hierarchy shape, const tessera_team& team, std::uint32_t topologies)
    : hierarchy{std::move(shape)}, rungs(hierarchy.levels().size()) {
  for (int level = 0; level < hierarchy.depth() && hierarchy.delegate(team.rank, level) == team.rank;
       ++level) {
    const std::vector<Rank>& members = hierarchy.group_above(team.rank, level);
    if (members.size() == 1) continue;
    Rung& rung = rungs[level];
    rung.members = &members;
    rung.rank =
        static_cast<Rank>(std::lower_bound(members.begin(), members.end(), team.rank) - members.begin());
    rung.first_module = modules.size();
    const auto size = static_cast<Rank>(members.size());
    const tessera_team group{team.communicator, rung.rank, size,
                             size == team.size ? nullptr : members.data()};
    // Only a full hierarchy of one level hands on whole calls. An ordered one may have one level too.
    if (hierarchy.depth() > 1 || topologies == TESSERA_TOPOLOGY_ORDERED)
      rung.messages = std::make_shared<const Tuner>(group);
    choose_bcols(group, topologies);
    rung.end_module = modules.size();
  }
}

// Goes down the priorities until every operation has a bcol.
void Ladder::choose_bcols(const tessera_team& group, std::uint32_t topologies) {
  std::uint32_t missing = covered_operations;
  const char* name = nullptr;
  for (int index = 0; missing != 0; ++index) {
    const tessera_coll* bcol = services().bcol->available(group.communicator, index, &name);
    if (bcol == nullptr) return;
    tessera_coll_module* offered = nullptr;
    require(bcol->query(&group, &offered));
    std::unique_ptr<tessera_coll_module, DestroyModule> module{offered};
    if (!module || (module->operations & missing) == 0) continue;
    missing &= ~module->operations;
    modules.push_back(std::move(module));
    require(services().bcol->record_use(group.communicator, name, topologies));
  }
}

Climber::~Climber() {
  for (std::size_t place = 0; place < states_.size(); ++place)
    if (states_[place] != nullptr)
      ladder_.modules[place]->forget(ladder_.modules[place].get(), states_[place]);
}

tessera_coll_call Climber::part_of(Call whole, tessera_coll_operation operation, int level, int stage) const {
  const Ladder::Rung& rung = ladder_.rungs[level];
  return {.size = sizeof(tessera_coll_call),
          .operation = operation,
          .flags = whole.raw().flags & TESSERA_COLL_UNORDERED,
          .tag = whole.raw().tag + stage * TESSERA_BCOL_TAGS,
          .team = {whole.raw().team.communicator, rung.rank, static_cast<Rank>(rung.members->size()),
                   rung.members->data()},
          .root = 0,
          .op = whole.op(),
          .send = Buffer::nothing(),
          .receive = Buffer::nothing(),
          .send_blocks = nullptr,
          .receive_blocks = nullptr,
          .neighbors = nullptr,
          .name = nullptr};
}

void Climber::start(int level, const tessera_coll_call& part, Subtask& subtask) {
  const auto by_bcol = [&](tessera_coll_task** task) { return offer(level, part, task); };
  const auto by_messages = [&](tessera_coll_task** task) {
    return ladder_.rungs[level].messages->start(part, task);
  };
  if (!subtask.start(by_bcol) && !subtask.start(by_messages)) throw Failure{MPI_ERR_INTERN};
}

Task Climber::run(int level, tessera_coll_call part) {
  Subtask subtask;
  start(level, part, subtask);
  co_await end_of(subtask);
}

}  // namespace tessera::ml
