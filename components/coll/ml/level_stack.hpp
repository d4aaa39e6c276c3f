// One rank's part of a hierarchy: its group on each level that it reaches, and the bcols that serve there.
// Only the groups take memory, however many ranks the communicator has.
#pragma once

#include <tessera/bcol.h>

#include <memory>
#include <mutex>
#include <optional>
#include <tessera/coll.hpp>

#include "sample.hpp"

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
    // Empty if the rank is not on this level or alone in its group, or if the stack takes whole calls.
    std::vector<Rank> members;
    std::vector<int> ranks_represented;  // By each member.
    // Which member represents a rank, sorted by that rank, or between hosts by its host. It is empty on level
    // 0, and in a hierarchy that keeps order.
    std::vector<std::pair<std::int64_t, Rank>> delegates;
    bool joins_hosts = false;
    tessera_team_traits traits{};
    Rank rank = 0;
    std::size_t first_module = 0;  // Its bcols, by descending priority.
    std::size_t end_module = 0;
    std::shared_ptr<const plugin::Tuner> messages;  // For the user's rules, and for calls that no bcol takes.
  };

  // The hierarchy is the sample's. `topologies` says which of the communicator's hierarchies this is. A stack
  // that passes whole calls to its bcol needs no fall-back to messages.
  LevelStack(const Hierarchy& hierarchy, const Sample& sample, const tessera_team& team,
             std::uint32_t topologies, bool takes_whole_calls = false);

  // The place in this rank's group of the member that represents that rank of the team, if any does.
  std::optional<Rank> delegate_of(const tessera_team& team, Rank rank, int level) const;

  // How many ranks this one represents on the highest level, up to `limit`, that it reaches. Rank 0 also
  // counts as reaching a level above the top, where it represents all ranks.
  int ranks_represented(int limit) const {
    return represented_[std::min<std::size_t>(limit, represented_.size() - 1)];
  }

  // All ranks, in the order in which blocks are gathered. It is made on first use, by a call whose own
  // arguments have a block for each rank.
  const std::vector<Rank>& gathering_order(const tessera_team& team) const;

  std::vector<Level> levels;  // One for each level.
  std::vector<std::unique_ptr<tessera_coll_module, DestroyModule>> modules;

 private:
  void choose_bcols(const tessera_team& group, std::uint32_t topologies);

  Domain innermost_;
  bool keeps_order_;
  std::vector<int> represented_;
  mutable std::once_flag order_is_made_;
  mutable std::vector<Rank> gathering_order_;
};

enum class Direction { up, down };

// A LevelStack together with its bcols' state for one communicator.
class LevelState {
 public:
  explicit LevelState(const LevelStack& stack) : stack_{stack}, states_(stack.modules.size()) {}
  LevelState(const LevelState&) = delete;
  LevelState& operator=(const LevelState&) = delete;
  ~LevelState();

  const LevelStack& stack() const { return stack_; }
  int depth() const { return static_cast<int>(stack_.levels.size()); }
  int top() const { return depth() - 1; }
  bool works_on(int level) const { return !stack_.levels[level].members.empty(); }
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
