// A daemon that this process has started, and the command (ssh, srun) whose standard streams lead to it.
#pragma once

#include "tools/mpiexec/process/start.hpp"
#include "tools/mpiexec/tree/link.hpp"

namespace tessera::launcher {

class ChildDaemon {
 public:
  // Throws a Refusal if the command cannot be run.
  ChildDaemon(const Words& command, const DaemonSetup& setup, const Inheritance& inheritance);

  void send(const RoutedMessage& routed) { link_->send(routed); }
  void flush() { link_->flush(); }
  void receive(std::vector<RoutedMessage>& messages);
  void watch(EventLoop& loop) const;
  void tick();
  void on_status(pid_t pid, int wait_status);
  void give_up_connecting();
  void disconnect(std::string reason);

  bool is_over() const { return !link_->is_open() && (wait_status_ || ticks_to_exit_ <= 0); }
  std::optional<DaemonLost> loss() const;  // Call it once is_over(). Empty after an orderly end.

 private:
  void read_errors();

  Node node_;
  int timeout_seconds_;
  std::string program_;
  pid_t pid_ = 0;
  std::optional<Link> link_;
  Descriptor errors_;
  std::string error_text_;  // The end of the command's standard error. It is shown only on failure.
  std::string reason_;      // Why this process disconnected the daemon, if it did.
  bool ended_well_ = false;
  std::optional<int> wait_status_;
  int ticks_to_exit_ = 2 * ticks_per_second;  // How long the command may outlive the link.
};

}  // namespace tessera::launcher
