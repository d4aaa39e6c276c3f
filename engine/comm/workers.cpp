#include "engine/comm/workers.hpp"

#include <algorithm>

#include "core/mca/parameters.hpp"
#include "engine/agreement/agreement.hpp"
#include "engine/collective/error_allreduce.hpp"
#include "engine/messaging/stall.hpp"
#include "engine/messaging/worker.hpp"
#include "runtime/job.hpp"
#include "runtime/neighbours.hpp"

namespace tessera {
namespace {

const Param<int> worker_count{
    coll::workers_term,
    0,
    "Workers over which a rank under MPI_THREAD_MULTIPLE spreads its communicators, so that threads share no "
    "lock; 0 gives two for each CPU of the rank's share of its host",
    {.minimum = 0, .maximum = lock_count}};

int agreed_count(const Communicator& communicator) { return communicator.collectives.agreed().workers; }

bool is_on_this_host(const Group& group) {
  if (group.has_remote_jobs()) return false;
  for (Rank rank = 0; rank < group.size(); ++rank)
    if (runtime::job_services().doorbell(group.process(rank)) == nullptr) return false;
  return true;
}

// Workers last until the process exits, as the first does.
Worker& started_worker(int index) {
  const auto is_started = [&] { return (library_lock::locks.in_use() >> index & 1U) != 0; };
  if (!is_started()) library_lock::prepare_to_add();
  if (is_started()) return Worker::at(index);
  if (runtime::has_neighbours()) runtime::open_to_neighbours();  // A narrow call may not do this.
  const Worker& first = main_worker();
  auto worker = std::make_unique<Worker>(first.self(), first.job_size(), false, index);
  worker->transports.start_beside(first.transports);
  serve_agreements(*worker);
  library_lock::add(index);
  return *worker.release();
}

}  // namespace

// Only the first worker learns of deaths.
std::optional<int> workers_on_offer() {
  if (!concurrency.calls_may_overlap || main_worker().failures.are_tolerated()) return {};
  const auto has_instances = [](int rank) { return main_worker().transports.has_instances_for(rank); };
  if (!std::ranges::all_of(runtime::host_ranks(), has_instances)) return {};
  const int by_cpus = 2 * runtime::usable_cpus() / static_cast<int>(runtime::host_ranks().size());
  const int count = worker_count > 0 ? *worker_count : std::min(by_cpus, lock_count);
  return count > 1 ? std::optional{count} : std::nullopt;
}

Worker& worker_for(const Communicator& parent, const Group& group, ContextId context) {
  if (agreed_count(parent) == 1 || !is_on_this_host(group)) return parent.worker();
  const std::uint64_t number = static_cast<std::uint64_t>(context) >> traffic_bits;
  return started_worker(static_cast<int>(number % agreed_count(parent)));
}

void spread_messages(Communicator& communicator) {
  const int count = agreed_count(communicator);
  if (count == 1 || communicator.is_inter() || !is_on_this_host(communicator.group())) return;
  // An assertion is about a rank's own receives, so a sender must know that all have made it.
  const auto lacks = [&](const char* assertion) { return communicator.hints.get(assertion) != "true"; };
  const Figures some_lack =
      agree(communicator, {}, {lacks("mpi_assert_no_any_tag"), lacks("mpi_assert_no_any_source")});
  Communicator::Spread spread{.by_tag = some_lack[0] == 0, .by_peer = some_lack[1] == 0, .carriers = {}};
  if (!spread.by_tag && !spread.by_peer) return;

  spread.carriers.resize(count);
  for (int index = 0; index < count; ++index) {
    if (index == communicator.worker().index()) continue;
    spread.carriers[index] =
        started_worker(index).make_communicator(communicator.group(), communicator.context(Traffic::user),
                                                communicator.session(), communicator.error_handler);
    spread.carriers[index]->carries_for = communicator;
  }
  communicator.spread = std::make_unique<Communicator::Spread>(std::move(spread));
}

}  // namespace tessera
