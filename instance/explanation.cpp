#include "instance/explanation.hpp"

#include <unistd.h>

#include <cstdlib>

#include "core/mca/explain.hpp"
#include "core/mca/parameters.hpp"
#include "core/report/explanation.hpp"
#include "runtime/job.hpp"

namespace tessera {
namespace {

const Param<bool> wanted{"mpi_explain", false,
                         "At the end, print which components ran and why the others did not"};

// The process that has yet to print the explanation, so that a forked child never does.
constinit pid_t printing_pid = 0;

}  // namespace

std::string own_explanation() { return wanted ? explain::serialise() : ""; }

std::string merge_explanations(std::string lower, const std::string& higher) {
  if (higher.empty()) return lower;
  explain::merge(higher);
  return explain::serialise();
}

void print_explanation_if_due() {
  if (printing_pid != getpid()) return;
  printing_pid = -1;
  explain::print();
}

void explain_at_exit() {
  if (!wanted || runtime::rank() != 0 || printing_pid != 0) return;
  printing_pid = getpid();
  std::atexit(print_explanation_if_due);
}

}  // namespace tessera
