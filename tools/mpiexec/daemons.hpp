// The supervisor's register of the hosts in use. It starts a host's daemon when the host is first wanted.
#pragma once

#include <map>
#include <set>

#include "tools/mpiexec/tree.hpp"

namespace tessera::launcher {

// As one word for a shell of the Bourne or the C family.
std::string shell_quoted(std::string_view word);

class Daemons {
 public:
  Daemons(const Options& options, Tree& tree);

  const Hosts& granted() const { return granted_; }  // By a batch system.
  Node reach(const Host& host);                      // Of `merged` hosts. Throws a Refusal.
  void forget(Node top);  // It could not be reached, nor those below it. They may be wanted again.
  const std::string& name_of(Node node) const { return names_.at(node); }
  bool any() const { return names_.size() > 1; }

 private:
  void configure();
  Words command_for(const Host& host) const;
  Words through_ssh(const Host& host, const std::string& program) const;
  Words through_srun(const Host& host, const std::string& program) const;

  const Options& options_;
  Tree& tree_;
  Hosts granted_;
  Words names_;  // By node.
  std::map<std::string, Node> nodes_;
  std::set<Node> vacant_;
  std::string launcher_;
  Words ssh_;
};

}  // namespace tessera::launcher
