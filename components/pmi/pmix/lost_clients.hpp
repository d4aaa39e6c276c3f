// Open MPI's launchers answer PMIx_Finalize a moment before they take note of it, so on a busy host they may
// take a program that has finalized for one that has died. Their server then counts one rank too few on that
// host, which harms the next program of a script.
#pragma once

#include <vector>

#include "values.hpp"

namespace tessera::pmix {

bool is_launched_by_open_mpi();

// Makes that mistake rare. It must run on the thread of libpmix, as the callback of a registration does.
void hang_up_late(pmix_status_t, std::size_t, void*);

// The whole job, for a fence.
std::vector<pmix_proc_t> all_ranks(const pmix_proc_t& self, int job_size, bool follows_program);

// If so, no fence of the job will ever end.
bool server_has_lost_whole_host(const pmix_proc_t& self);

}  // namespace tessera::pmix
