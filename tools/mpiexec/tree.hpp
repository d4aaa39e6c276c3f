// Carries letters between mpiexec and its daemons. Those from one node to another stay in order.
//
// Node N is started by node (N - 1) / fan-out, so routes need no table, and the tree can grow at any time.
// Letters for a daemon that is still starting wait for it.
#pragma once

#include <deque>
#include <map>

#include "tools/mpiexec/branch.hpp"

namespace tessera::launcher {

class Tree {
 public:
  explicit Tree(const Inheritance& inheritance) : inheritance_(inheritance) {}

  void hang_from(Link parent) { parent_ = std::move(parent); }
  void configure(Welcome welcome) {
    welcome_ = std::move(welcome);
  }  // At the root, before any daemon starts.
  const Welcome& settings() const { return welcome_; }

  Node self() const { return welcome_.node; }
  Node parent_of(Node node) const { return (node - 1) / welcome_.fan_out; }
  bool is_at_or_below(Node node, Node top) const;

  // Only the root may write to everyone, which includes itself.
  void send(Node to, Message message) { route({self(), to, std::move(message)}); }
  std::optional<Letter> next();
  bool has_letters() const { return !inbox_.empty(); }

  void give_up_connecting();
  void cut_daemons(const std::string& reason);
  bool has_daemons() const { return !branches_.empty(); }
  bool is_orphaned() const;
  void say_farewell();

  void add_interests(std::vector<pollfd>& interests) const;
  void receive();
  void flush();
  void tick();
  void on_status(pid_t pid, int wait_status);  // Of any child.

 private:
  void route(Letter letter);
  void start_daemon(const StartDaemon& order);
  void settle_in(Welcome welcome);

  const Inheritance& inheritance_;
  Welcome welcome_{.patience_seconds = 60};
  std::optional<Link> parent_;
  std::map<Node, Branch> branches_;
  std::deque<Letter> inbox_;
};

}  // namespace tessera::launcher
