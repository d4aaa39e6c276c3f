// Reads the ranks' records to tell where they are, and to prove a deadlock.
#pragma once

#include <tessera/launch.h>

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace tessera::launcher {

// One look at one rank.
struct Sighting {
  bool exited = false;
  std::uint32_t state = TESSERA_RANK_NOT_STARTED;
  std::uint32_t epoch = 0;  // Odd while it sleeps in MPI.
  bool wakeable = true;     // Its doorbell has rung, or something outside MPI could end its wait.
  std::string text;
  std::uint64_t sent_minus_received = 0;  // Through networks. It wraps around.
  std::uint32_t threading = 0;            // As in its record.

  bool asleep() const { return epoch % 2 == 1; }
};

using Scan = std::vector<Sighting>;  // By rank.

Sighting look_at(tessera_rank_record& record, bool exited);

// True if there was a moment between the two scans when every rank that is left slept with nobody to wake it.
// Only a rank that is awake wakes another, so it is then true for ever.
bool proves_deadlock(const Scan& earlier, const Scan& later);

// A line for each group of ranks that are in the same place.
std::string where_is_everyone(const Scan& scan);

}  // namespace tessera::launcher
