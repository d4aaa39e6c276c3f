#include "lost_clients.hpp"

#include <pthread.h>
#include <unistd.h>

#include <cstdlib>

namespace tessera::pmix {
namespace {

bool is_launched_by_open_mpi_4() { return std::getenv("OMPI_MCA_orte_launch"); }

}  // namespace

bool is_launched_by_open_mpi() { return is_launched_by_open_mpi_4() || std::getenv("PRTE_LAUNCHED"); }

// PMIx_Finalize joins the thread between the server's answer and hanging up, so the thread dawdles as it
// ends. A thread_local would take the loader's lock, which a program that calls MPI_Init within dlopen holds.
void hang_up_late(pmix_status_t, std::size_t, void*) {
  constexpr auto dawdle = [](void*) { ::usleep(20'000); };
  static pthread_key_t key;
  if (::pthread_key_create(&key, dawdle) == 0) ::pthread_setspecific(key, &key);
}

// A fence of the wildcard goes by the server's count, and one of named ranks does not. The server's work
// grows with the square of that list, though, and Slurm's never ends such a fence.
std::vector<pmix_proc_t> all_ranks(const pmix_proc_t& self, int job_size, bool follows_program) {
  constexpr int most_named = 128;
  // Open MPI 4's server shows an earlier program's values only once it has lost the whole host.
  const bool may_miscount = is_launched_by_open_mpi_4() || (follows_program && is_launched_by_open_mpi());
  if (job_size > most_named || !may_miscount) return {with_rank(self, PMIX_RANK_WILDCARD)};
  std::vector<pmix_proc_t> ranks(job_size);
  for (int rank = 0; rank < job_size; ++rank) ranks[rank] = with_rank(self, rank);
  return ranks;
}

// A server that counts any rank on its host completes a fence of this one alone as it reads the request, so a
// busy host cannot cause the timeout.
bool server_has_lost_whole_host(const pmix_proc_t& self) {
  return is_launched_by_open_mpi() &&
         PMIx_Fence(&self, 1, Directive(PMIX_TIMEOUT, 1).get(), 1) == PMIX_ERR_TIMEOUT;
}

}  // namespace tessera::pmix
