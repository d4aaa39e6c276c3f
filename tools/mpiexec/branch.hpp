// A daemon that this process has started, with the ssh or srun through which it speaks.
#pragma once

#include "tools/mpiexec/link.hpp"
#include "tools/mpiexec/spawn.hpp"

namespace tessera::launcher {

class Branch {
 public:
  // Throws a Refusal if the command cannot be run.
  Branch(const Words& command, const Welcome& welcome, const Inheritance& inheritance);

  void send(const Letter& letter) { link_->send(letter); }
  void flush() { link_->flush(); }
  void receive(std::vector<Letter>& letters);
  void add_interests(std::vector<pollfd>& interests) const;
  void tick();
  void on_status(pid_t pid, int wait_status);
  void give_up_connecting();
  void cut(std::string reason);

  bool is_over() const { return !link_->is_open() && (wait_status_ || ticks_to_exit_ <= 0); }
  std::optional<Lost> loss() const;  // Once it is over, unless it ended well.

 private:
  void read_complaints();

  Node node_;
  int patience_seconds_;
  std::string program_;
  pid_t pid_ = 0;
  std::optional<Link> link_;
  Descriptor errors_;
  std::string complaints_;  // The end of the command's standard error. Only a failure shows it.
  std::string reason_;      // Why we cut it off, if we did.
  bool ended_well_ = false;
  std::optional<int> wait_status_;
  int ticks_to_exit_ = 2 * ticks_per_second;  // After the link has closed.
};

}  // namespace tessera::launcher
