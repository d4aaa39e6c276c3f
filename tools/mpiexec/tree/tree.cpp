#include "tools/mpiexec/tree/tree.hpp"

#include <algorithm>
#include <tessera/assert.hpp>

#include "tools/mpiexec/tree/environment.hpp"

namespace tessera::launcher {

bool Tree::is_at_or_below(Node node, Node top) const {
  while (node > top) node = parent_of(node);
  return node == top;
}

Node Tree::next_hop(Node to) const {
  if (!is_at_or_below(to, self())) return parent_of(self());
  while (parent_of(to) != self()) to = parent_of(to);
  return to;
}

void Tree::route(RoutedMessage routed) {
  TESSERA_ASSERT(routed.to != everyone || routed.from == root, "only the root sends to everyone");
  // Start it now and not from the inbox, since the next message may be for the new daemon.
  if (const auto* order = std::get_if<StartDaemon>(&routed.message); order && routed.to == self())
    return start_daemon(*order);
  if (const auto* order = std::get_if<CallDaemon>(&routed.message); order && routed.to == self())
    return call_daemon(*order);
  if (auto* lost = std::get_if<DaemonLost>(&routed.message))
    for (DaemonGroup& group : groups_) lost->reason += group.release(lost->node);
  if (routed.to == everyone)
    for (auto& [node, child] : children_) child.send(routed);
  if (routed.to == everyone || routed.to == self()) {
    inbox_.push_back(std::move(routed));
  } else if (is_at_or_below(routed.to, self())) {
    // If the child is gone, drop the message: the supervisor has been told of the loss.
    if (const auto child = children_.find(next_hop(routed.to)); child != children_.end())
      child->second.send(routed);
  } else if (parent_) {
    parent_->send(routed);
  }
}

std::optional<RoutedMessage> Tree::next() {
  if (inbox_.empty()) return std::nullopt;
  RoutedMessage routed = std::move(inbox_.front());
  inbox_.pop_front();
  return routed;
}

void Tree::start_daemon(const StartDaemon& order) try {
  DaemonSetup setup = setup_;
  setup.node = order.node;
  children_.try_emplace(order.node, order.command, setup, inheritance_);
} catch (const Refusal& refusal) {
  send(root, DaemonLost{order.node, false, refusal.what()});
}

void Tree::call_daemon(const CallDaemon& order) {
  if (const auto child = children_.find(order.node); child != children_.end()) child->second.call(order);
}

void Tree::start_group(const plm::GroupCommand& command, const Words& hosts, const std::string& mpiexec,
                       const plm::TreeSettings& settings) {
  groups_.emplace_back(command, hosts, mpiexec, settings, inheritance_);
}

void Tree::serve_groups() {
  for (DaemonGroup& group : groups_) {
    group.receive();
    for (const CallDaemon& call : group.take_calls()) send(parent_of(call.node), call);
    if (is_ending_ && children_.empty()) group.dismiss();
  }
}

bool Tree::has_daemons() const {
  return !children_.empty() || !std::ranges::all_of(groups_, &DaemonGroup::is_over);
}

void Tree::give_up_connecting() {
  is_ending_ = true;
  for (auto& [node, child] : children_) child.give_up_connecting();
}

void Tree::disconnect_daemons(const std::string& reason) {
  for (auto& [node, child] : children_) child.disconnect(reason);
  for (DaemonGroup& group : groups_) group.terminate();
}

bool Tree::is_orphaned() const {
  return parent_ && (!parent_->is_open() || parent_->silent_seconds() >= setup_.timeout_seconds);
}

void Tree::report_done() {
  if (parent_) parent_->send({self(), parent_of(self()), DaemonDone{}});
}

void Tree::watch(EventLoop& loop) const {
  if (has_messages()) loop.wake_at(Clock::now());
  if (parent_) parent_->watch(loop);
  for (const auto& [node, child] : children_) child.watch(loop);
  for (const DaemonGroup& group : groups_) group.watch(loop);
}

void Tree::receive() {
  std::vector<RoutedMessage> messages;
  if (parent_) parent_->receive(messages);
  for (auto entry = children_.begin(); entry != children_.end();) {
    ChildDaemon& child = entry->second;
    child.receive(messages);
    if (child.is_over())
      if (std::optional<DaemonLost> lost = child.loss()) messages.push_back({self(), root, std::move(*lost)});
    entry = child.is_over() ? children_.erase(entry) : std::next(entry);
  }
  for (RoutedMessage& routed : messages) {
    if (auto* setup = std::get_if<DaemonSetup>(&routed.message))
      adopt_setup(std::move(*setup));
    else
      route(std::move(routed));
  }
  serve_groups();
}

void Tree::adopt_setup(DaemonSetup setup) {
  if (!parent_ || self() != root || setup.node <= root || setup.fan_out < 1)
    throw ProtocolError("a daemon's first message is out of place");
  setup_ = std::move(setup);
  adopt_environment(setup_);
}

void Tree::flush() {
  if (parent_) parent_->flush();
  for (auto& [node, child] : children_) child.flush();
}

void Tree::tick() {
  if (parent_) parent_->tick();
  for (auto& [node, child] : children_) child.tick();
  for (DaemonGroup& group : groups_) group.tick();
}

void Tree::on_status(pid_t pid, int wait_status) {
  for (auto& [node, child] : children_) child.on_status(pid, wait_status);
  for (DaemonGroup& group : groups_) group.on_status(pid, wait_status);
}

}  // namespace tessera::launcher
