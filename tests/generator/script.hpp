#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <memory>

#include "activity.hpp"
#include "communicator.hpp"

namespace generator {

// The program that a seed stands for. Each step makes a communicator or begins an activity on one, and ends
// the rounds that are due.
class Script {
 public:
  // `everyone` is MPI_COMM_WORLD or a duplicate of it, which no other script uses.
  Script(std::uint64_t seed, MPI_Comm everyone);

  void take_step();
  void finish();
  long steps_taken() const { return step_; }

 private:
  struct Pending {
    std::unique_ptr<Activity> activity;
    int slot;
    long began;
    long due;
    Random delays;
  };

  Dice dice_for(const Communicator& communicator) const;
  void replace_communicator(int slot, const Communicator& parent);
  void begin_activity(int slot);
  void begin_round(Pending& pending);
  void advance_while(auto is_due);
  void report(const Pending& pending) const;

  std::uint64_t seed_;
  long step_ = 0;

  // The first has all ranks. In the others, ranks may hold different communicators, or none.
  std::array<Communicator, 6> slots_;
  std::list<Pending> pending_;  // In the order in which they began, which all ranks share.
};

}  // namespace generator
