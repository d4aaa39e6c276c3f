// Counts what a collective costs a host's caches.
//
// It sees every access of bcol/sm to shared memory. A rank fetches a line once for each time that another
// rank has written it, from the nearest rank that holds it. Caches never overflow.
#pragma once

#include "tests/simulator/workload.hpp"

namespace tessera::simulator {

struct CacheCosts {
  Count bytes_copied = 0;  // Into or out of shared memory, or combined from there.
  Count most_bytes_of_one_rank = 0;
  Count most_lines_of_one_rank = 0;  // Fetched.
  Count lines_between_caches = 0;
  Count lines_between_numa_nodes = 0;
  Count lines_between_packages = 0;
  int longest_chain = 0;  // Of fetches that each need the one before.
};

// Makes the call twice, and counts the second, since the first also sets up. Throws if the second sends a
// message, which would go uncounted.
CacheCosts cache_costs_of(Job& job, const Views& views, const Case& description);

}  // namespace tessera::simulator
