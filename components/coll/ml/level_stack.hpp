// One rank's part of a hierarchy: its group on each level that it reaches, and the bcols that serve there.
#pragma once

#include <tessera/bcol.h>

#include <memory>
#include <tessera/coll.hpp>

#include "hierarchy.hpp"

namespace tessera::plugin {
class Tuner;
}

namespace tessera::ml {

using plugin::Buffer;
using plugin::Call;
using plugin::Count;
using plugin::Task;

// A communicator's duplicates share it.
class LevelStack {
 public:
  struct DestroyModule {
    void operator()(tessera_coll_module* module) const { module->destroy(module); }
  };

  struct Level {
    // Null if the rank is not on this level, or alone in its group.
    const std::vector<Rank>* members = nullptr;
    tessera_team_traits traits{};
    Rank rank = 0;
    std::size_t first_module = 0;  // Its bcols, by descending priority.
    std::size_t end_module = 0;
    std::shared_ptr<const plugin::Tuner> messages;  // The fall-back for calls that no bcol takes.
  };

  // `topologies` says which of the communicator's hierarchies this is. One that passes whole calls to its
  // bcol needs no fall-back to messages.
  LevelStack(Hierarchy shape, const tessera_team& team, std::uint32_t topologies,
             bool takes_whole_calls = false);

  const Hierarchy hierarchy;
  std::vector<Level> levels;  // One for each level.
  std::vector<std::unique_ptr<tessera_coll_module, DestroyModule>> modules;

 private:
  void choose_bcols(const tessera_team& group, std::uint32_t topologies);
};

enum class Direction { up, down };

// A LevelStack together with its bcols' state for one communicator.
class LevelState {
 public:
  explicit LevelState(const LevelStack& stack) : stack_{stack}, states_(stack.modules.size()) {}
  LevelState(const LevelState&) = delete;
  LevelState& operator=(const LevelState&) = delete;
  ~LevelState();

  const Hierarchy& hierarchy() const { return stack_.hierarchy; }
  int top() const { return hierarchy().depth() - 1; }
  bool works_on(int level) const { return stack_.levels[level].members != nullptr; }
  bool leads_on(int level) const { return stack_.levels[level].rank == 0; }

  // The call on this rank's group of a level, with nothing to send or receive yet. Two ranks meet on only
  // one level, so parts that run at the same time need differ only in their direction.
  tessera_coll_call part_of(Call whole, tessera_coll_operation operation, int level,
                            Direction direction = Direction::up) const;

  // Offers the call to the level's bcols, and returns what a module's `start` does.
  int offer(int level, const tessera_coll_call& call, tessera_coll_task** task) {
    const LevelStack::Level& own = stack_.levels[level];
    int result = TESSERA_COLL_DECLINED;
    for (std::size_t place = own.first_module; place < own.end_module && result == TESSERA_COLL_DECLINED;
         ++place) {
      tessera_coll_module& module = *stack_.modules[place];
      if ((module.operations >> call.operation & 1U) != 0)
        result = module.start(&module, &states_[place], &call, task);
    }
    return result;
  }

  // A part cannot be passed to the next component, so these fall back to messages if no bcol takes it.
  void start(int level, const tessera_coll_call& part, plugin::Subtask& subtask);
  Task run(int level, tessera_coll_call part);

 private:
  const LevelStack& stack_;
  std::vector<void*, plugin::RecyclingAllocator<void*>> states_;
};

}  // namespace tessera::ml
