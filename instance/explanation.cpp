#include "instance/explanation.hpp"

#include <unistd.h>

#include <cstdlib>

#include "core/explain.hpp"
#include "core/parameters.hpp"
#include "engine/comm/consensus.hpp"
#include "frameworks/pmi/pmi.hpp"

namespace tessera {
namespace {

const Param<bool> wanted{"mpi_explain", false,
                         "At the end, print which components ran and why the others did not"};

// Who still has to print; never a forked child.
constinit pid_t speaker = 0;

void print_if_due() {
  if (speaker != getpid()) return;
  speaker = -1;
  explain::print();
}

}  // namespace

void explain_for(Communicator& world) {
  const Merge merge = [](const std::string& lower, const std::string& higher) {
    if (higher.empty()) return lower;
    explain::merge(higher);
    return explain::serialise();
  };
  gather_texts(world, wanted ? explain::serialise() : "", merge);
  print_if_due();
}

void explain_at_exit() {
  if (!wanted || pmi::rank() != 0 || speaker != 0) return;
  speaker = getpid();
  std::atexit(print_if_due);
}

}  // namespace tessera
