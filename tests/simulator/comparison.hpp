// What the tests ask of simulated jobs. Those that return a text say what went wrong, or nothing.
#pragma once

#include "tests/simulator/workload.hpp"

namespace tessera::simulator {

// Some collectives in a row, and what coll/basic makes of them.
class Comparison {
 public:
  Comparison(int ranks, std::vector<Case> cases);

  std::string faults_of(const Placement& placement, const Settings& settings, std::uint64_t seed,
                        Pace pace = Pace::blocking) const;
  // Successive cases run on each of the communicators in turn.
  std::string faults_on(Job& job, const std::vector<Views>& communicators, Pace pace) const;

 private:
  std::vector<Case> cases_;
  std::deque<Workload> expected_;
};

// Compares a call on an intercommunicator with the standard's definition, carried out one block at a time.
std::string faults_between_groups(int first_size, int second_size, const Case& description,
                                  const Settings& settings);

// Checks that an allreduce gives all ranks the same bits, and gives them again with other timing.
std::string disagreements(const Placement& placement, const Settings& settings, const Case& description);

// Whether some rank can leave a barrier that `absentee` has not entered.
bool barrier_leaks(Job& job, const Views& views, int absentee);

Traffic traffic_of(Job& job, const Views& views, const Case& description);
Traffic traffic_of(const Placement& placement, const Settings& settings, const Case& description);

// The traffic of a second call, since the first also sets up.
Traffic steady_traffic(Job& job, const Views& views, const Case& description);

// Rounded up.
int log2_of(int number);

}  // namespace tessera::simulator
