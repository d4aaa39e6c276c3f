#pragma once

#include <cstdint>
#include <tessera/coll/task.hpp>

namespace tessera::plugin {

// Lets a communicator's overlapping collectives run one at a time, in the order in which they were started.
// That order is the same on all ranks, so they cannot deadlock over whatever they share.
class Turns {
 public:
  // Take a Turn in `start`, and keep it in the task. Destroying it lets the next collective run.
  class Turn {
   public:
    explicit Turn(Turns& turns) : turns_{&turns}, number_{turns.taken_++} {}
    Turn(Turn&& other) noexcept : turns_{std::exchange(other.turns_, nullptr)}, number_{other.number_} {}
    ~Turn() {
      if (turns_ != nullptr) ++turns_->served_;
    }

    // For co_await until(turn).
    bool operator()() const { return turns_->served_ == number_; }

   private:
    Turns* turns_;
    std::uint64_t number_;
  };

  std::uint64_t taken() const { return taken_; }
  bool none_taken() const { return taken_ == served_; }

 private:
  std::uint64_t taken_ = 0;
  std::uint64_t served_ = 0;
};

using Turn = Turns::Turn;

}  // namespace tessera::plugin
