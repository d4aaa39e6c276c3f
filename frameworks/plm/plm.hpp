// The plm framework, which only mpiexec uses: chooses the components that give the allocation and that start
// the daemons, and checks their answers.
#pragma once

#include <map>
#include <optional>
#include <tessera/plm.hpp>

#include "core/mca/framework.hpp"

namespace tessera::plm {

using plugin::DaemonCommand;
using plugin::GrantedHost;
using plugin::Words;

// A component has refused what the user or the scheduler gave it. Any other fault is an Error.
struct Refusal : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The parameters of the tree of daemons, whichever component starts it.
struct TreeSettings {
  int fan_out;
  int timeout_seconds;
  bool verbose;
};
TreeSettings tree_settings();  // Throws for a bad value.

class Launchers {
 public:
  Launchers() = default;
  Launchers(const Launchers&) = delete;
  Launchers& operator=(const Launchers&) = delete;
  ~Launchers();

  // Empty outside an allocation, and no plugin is loaded then, unless the user has named one.
  std::vector<GrantedHost> read_allocation();
  // The component that makes the first command makes all later ones.
  DaemonCommand make_command(const tessera_plm_host& host, const Words& daemon);

 private:
  struct Instance {
    const tessera_plm* table;
    void* state;
  };

  const std::optional<Instance>& instance_of(const Component& component);

  std::map<std::string_view, std::optional<Instance>> instances_;  // Empty for a component that has declined.
  std::string_view chosen_;
};

}  // namespace tessera::plm
