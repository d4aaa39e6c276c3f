// What the files of runtime/ share about this process's place in its job.
#pragma once

#include <vector>

#include "core/shm/arena.hpp"
#include "core/shm/job_memory.hpp"
#include "frameworks/pmi/launcher.hpp"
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

// Under other launchers than ours, which do not write deaths into the host's memory.
void watch_deaths();
void note_death(int rank) noexcept;  // From any thread, also repeatedly.

}  // namespace tessera::runtime
