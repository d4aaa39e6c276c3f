// What the files of runtime/ share about this process's place in its job.
#pragma once

#include <vector>

#include "core/shm/arena.hpp"
#include "core/shm/job_memory.hpp"
#include "frameworks/pmi/launcher.hpp"
#include "frameworks/pmi/process_mapping.hpp"
#include "runtime/job.hpp"

namespace tessera::runtime {

pmi::Launcher& launcher();

struct Membership {
  Membership(JobMemory host_memory, int rank);

  // False if the ranks can tell each other everything through memory that the launcher gave them.
  bool uses_store() const {
    const tessera_launch_header& job = memory.header();
    return job.job_size > (launcher().watches() ? job.local_size : 1);
  }

  JobMemory memory;
  int local_rank;
  tessera_rank_record& record;
  Arena arena;
  std::vector<int> host_ranks;
  int host_count = 1;
};

Membership& member();

bool is_job_memory(const Descriptor& file, std::uint64_t cookie);

// For a job whose launcher gives it no memory: each host's leader makes it and hands it to its neighbours.
// All ranks call this, and the neighbours must add their masks to it next. Throws an Error if a rank cannot
// reach its leader.
JobMemory share_host_memory(pmi::Launcher& launcher, const pmi::NodeMap& hosts);
// Writes into each host's memory where another launcher has bound the job's ranks. All ranks call it.
void exchange_localities();

// Under other launchers than ours, which do not write deaths into the host's memory.
void watch_deaths();
void note_death(int rank) noexcept;  // From any thread, also repeatedly.

}  // namespace tessera::runtime
