// Routes messages between mpiexec and its daemons. Those from one node to another stay in order.
//
// The parent of node N is node (N - 1) / fan-out, so routes need no table, and the tree can grow at any time.
// Messages for a daemon that is still starting are queued.
#pragma once

#include <deque>
#include <list>
#include <map>

#include "tools/mpiexec/tree/child_daemon.hpp"
#include "tools/mpiexec/tree/daemon_group.hpp"

namespace tessera::launcher {

class Tree {
 public:
  explicit Tree(const Inheritance& inheritance) : inheritance_(inheritance) {}

  void set_parent(Link parent) { parent_ = std::move(parent); }
  // At the root, before any daemon starts.
  void configure(DaemonSetup setup) { setup_ = std::move(setup); }
  const DaemonSetup& settings() const { return setup_; }

  Node self() const { return setup_.node; }
  Node parent_of(Node node) const { return (node - 1) / setup_.fan_out; }
  bool is_at_or_below(Node node, Node top) const;
  Node next_hop(Node to) const;  // On the way to another node.

  // Only the root may send to `everyone`, which includes the root.
  void send(Node to, Message message) { route({self(), to, std::move(message)}); }
  std::optional<RoutedMessage> next();
  bool has_messages() const { return !inbox_.empty(); }

  // At the root. Throws a Refusal.
  void start_group(const plm::GroupCommand& command, const Words& hosts, const std::string& mpiexec,
                   const plm::TreeSettings& settings);
  std::list<DaemonGroup>& groups() { return groups_; }

  void give_up_connecting();  // No daemon is needed any more.
  void disconnect_daemons(const std::string& reason);
  bool has_daemons() const;
  bool is_orphaned() const;
  void report_done();

  void watch(EventLoop& loop) const;
  void receive();
  void flush();
  void tick();
  void on_status(pid_t pid, int wait_status);  // waitpid's status of any child process.

 private:
  void route(RoutedMessage routed);
  void start_daemon(const StartDaemon& order);
  void call_daemon(const CallDaemon& order);
  void serve_groups();
  void adopt_setup(DaemonSetup setup);

  const Inheritance& inheritance_;
  DaemonSetup setup_{.timeout_seconds = 60};
  std::optional<Link> parent_;
  std::map<Node, ChildDaemon> children_;
  std::list<DaemonGroup> groups_;
  bool is_ending_ = false;
  std::deque<RoutedMessage> inbox_;
};

}  // namespace tessera::launcher
