#include "tools/mpiexec/tree.hpp"

#include "tools/mpiexec/surroundings.hpp"

namespace tessera::launcher {

bool Tree::is_at_or_below(Node node, Node top) const {
  while (node > top) node = parent_of(node);
  return node == top;
}

void Tree::route(Letter letter) {
  // At once, since the next letter may be for the new daemon.
  if (const auto* order = std::get_if<StartDaemon>(&letter.message); order && letter.to == self())
    return start_daemon(*order);
  if (letter.to == everyone)
    for (auto& [node, branch] : branches_) branch.send(letter);
  if (letter.to == everyone || letter.to == self()) {
    inbox_.push_back(std::move(letter));
  } else if (is_at_or_below(letter.to, self())) {
    Node child = letter.to;
    while (parent_of(child) != self()) child = parent_of(child);
    // If it is gone, the supervisor has been told.
    if (const auto branch = branches_.find(child); branch != branches_.end()) branch->second.send(letter);
  } else if (parent_) {
    parent_->send(letter);
  }
}

std::optional<Letter> Tree::next() {
  if (inbox_.empty()) return std::nullopt;
  Letter letter = std::move(inbox_.front());
  inbox_.pop_front();
  return letter;
}

void Tree::start_daemon(const StartDaemon& order) try {
  Welcome welcome = welcome_;
  welcome.node = order.node;
  branches_.try_emplace(order.node, order.command, welcome, inheritance_);
} catch (const Refusal& refusal) {
  send(root, Lost{order.node, false, refusal.what()});
}

void Tree::give_up_connecting() {
  for (auto& [node, branch] : branches_) branch.give_up_connecting();
}

void Tree::cut_daemons(const std::string& reason) {
  for (auto& [node, branch] : branches_) branch.cut(reason);
}

bool Tree::is_orphaned() const {
  return parent_ && (!parent_->is_open() || parent_->silent_seconds() >= welcome_.patience_seconds);
}

void Tree::say_farewell() {
  if (parent_) parent_->send({self(), parent_of(self()), Farewell{}});
}

void Tree::add_interests(std::vector<pollfd>& interests) const {
  if (parent_) parent_->add_interests(interests);
  for (const auto& [node, branch] : branches_) branch.add_interests(interests);
}

void Tree::receive() {
  std::vector<Letter> letters;
  if (parent_) parent_->receive(letters);
  for (auto entry = branches_.begin(); entry != branches_.end();) {
    Branch& branch = entry->second;
    branch.receive(letters);
    if (branch.is_over())
      if (std::optional<Lost> lost = branch.loss()) letters.push_back({self(), root, std::move(*lost)});
    entry = branch.is_over() ? branches_.erase(entry) : std::next(entry);
  }
  for (Letter& letter : letters) {
    if (auto* welcome = std::get_if<Welcome>(&letter.message))
      settle_in(std::move(*welcome));
    else
      route(std::move(letter));
  }
}

void Tree::settle_in(Welcome welcome) {
  if (!parent_ || self() != root || welcome.node <= root || welcome.fan_out < 1)
    throw Garbled("a daemon's first message is out of place");
  welcome_ = std::move(welcome);
  adopt_surroundings(welcome_);
}

void Tree::flush() {
  if (parent_) parent_->flush();
  for (auto& [node, branch] : branches_) branch.flush();
}

void Tree::tick() {
  if (parent_) parent_->tick();
  for (auto& [node, branch] : branches_) branch.tick();
}

void Tree::on_status(pid_t pid, int wait_status) {
  for (auto& [node, branch] : branches_) branch.on_status(pid, wait_status);
}

}  // namespace tessera::launcher
