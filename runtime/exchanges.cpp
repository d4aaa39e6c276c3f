// Each exchange fills one segment per host. Only the leaders use the store, though all ranks join its fences.
#include "runtime/exchanges.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <tessera/assert.hpp>
#include <tessera/quiet_thread.hpp>

#include "core/base/error.hpp"
#include "core/sync/lock.hpp"
#include "core/sync/wait.hpp"
#include "frameworks/pmi/exchanges.hpp"
#include "runtime/addresses.hpp"
#include "runtime/host_segment.hpp"
#include "runtime/membership.hpp"
#include "runtime/messages.hpp"

namespace tessera::runtime {
namespace {

// Some btls wake no sleeper, and neither does a rank that starts.
constexpr std::chrono::milliseconds longest_nap{1};

bool is_leader() { return member().local_rank == 0; }
bool reaches_other_hosts(int scope) { return scope != TESSERA_SCOPE_HOST && member().host_count > 1; }
bool is_root(int scope) { return scope == TESSERA_SCOPE_HOST ? is_leader() : rank() == 0; }
bool uses_buffers(int scope) { return scope != TESSERA_SCOPE_LEADERS || is_leader(); }

std::size_t members_of(int scope) {
  if (scope == TESSERA_SCOPE_JOB) return size();
  return scope == TESSERA_SCOPE_HOST ? host_ranks().size() : member().host_count;
}

std::size_t place_in(int scope, int peer) {
  const tessera_locality& where = member().memory.entries()[peer].locality;
  if (scope == TESSERA_SCOPE_JOB) return peer;
  return scope == TESSERA_SCOPE_HOST ? where.local_rank : where.host;
}

std::vector<pmi::HostBlocks> blocks_by_host(int scope, std::size_t bytes) {
  std::vector<pmi::HostBlocks> hosts(member().host_count);
  for (int peer = 0; peer < size(); ++peer) {
    const tessera_locality& where = member().memory.entries()[peer].locality;
    if (where.local_rank == 0) hosts[where.host].leader = peer;
    if (scope == TESSERA_SCOPE_JOB || where.local_rank == 0)
      hosts[where.host].offsets.push_back(place_in(scope, peer) * bytes);
  }
  return hosts;
}

HostSegment broadcast_to_hosts(int scope, const void* data, std::size_t bytes) {
  HostSegment segment(bytes);
  if (is_root(scope)) std::copy_n(static_cast<const char*>(data), bytes, segment.data());
  if (reaches_other_hosts(scope))
    pmi::broadcast_between_hosts(launcher(), is_leader(), {segment.data(), segment.size()});
  host_barrier();
  return segment;
}

HostSegment allgather_to_hosts(int scope, const void* own, std::size_t bytes) {
  HostSegment segment(members_of(scope) * bytes);
  if (uses_buffers(scope))
    std::copy_n(static_cast<const char*>(own), bytes, segment.data() + place_in(scope, rank()) * bytes);
  host_barrier();
  if (!reaches_other_hosts(scope)) return segment;
  pmi::allgather_between_hosts(launcher(), blocks_by_host(scope, bytes), {segment.data(), segment.size()},
                               bytes);
  host_barrier();
  return segment;
}

void or_end_job(const std::function<void()>& work) noexcept try {
  work();
} catch (const std::exception& error) {
  say_and_end_job(
      fmt::format("rank {} failed in an exchange through the launcher: {}", rank(), error.what()));
}

void wait_with(Progress progress, const std::function<bool()>& is_done) {
  for (Backoff backoff; !is_done(); library_lock::give_way()) {
    if (progress()) {
      backoff.reset();
    } else if (!backoff.pause()) {
      backoff.sleep(longest_nap);
    }
  }
}

// A pmi component's calls block, so another thread makes them.
void run_in_thread(Progress progress, const std::function<void()>& blocking_calls) {
  std::atomic<bool> done = false;
  std::thread thread = plugin::start_quiet_thread([&] {
    or_end_job(blocking_calls);
    done = true;
    wake(&record().doorbell);
  });
  wait_with(progress, [&] { return done.load(); });
  thread.join();
}

int run(Progress progress, int scope, std::size_t bytes, const std::function<void()>& exchange) {
  if (scope < TESSERA_SCOPE_JOB || scope > TESSERA_SCOPE_LEADERS || bytes > pmi::longest_whole_value / size())
    return MPI_ERR_ARG;
  or_end_job([&] {
    if (!has_finished_publishing()) return exchange();
    TESSERA_ASSERT(progress != nullptr, "once the btls have started, every wait drives progress");
    // Progress may need an address, and the launcher answers no get during a fence.
    if (reaches_other_hosts(scope)) run_in_thread(progress, fetch_all_address_records);
    run_in_thread(progress, exchange);
  });
  return MPI_SUCCESS;
}

void copy_out(int scope, const HostSegment& segment, void* buffer) {
  if (uses_buffers(scope)) std::copy_n(segment.data(), segment.size(), static_cast<char*>(buffer));
}

}  // namespace

int barrier(Progress progress, int scope) noexcept {
  return run(progress, scope, 0, [=] { reaches_other_hosts(scope) ? launcher().fence() : host_barrier(); });
}

int broadcast(Progress progress, int scope, void* data, std::size_t bytes) noexcept {
  return run(progress, scope, bytes / size(),
             [=] { copy_out(scope, broadcast_to_hosts(scope, data, bytes), data); });
}

int allgather(Progress progress, int scope, const void* own, std::size_t bytes, void* all) noexcept {
  return run(progress, scope, bytes, [=] { copy_out(scope, allgather_to_hosts(scope, own, bytes), all); });
}

int shared_broadcast(Progress progress, int scope, const void* data, std::size_t bytes,
                     const void** copy) noexcept {
  return run(progress, scope, bytes / size(),
             [=] { *copy = broadcast_to_hosts(scope, data, bytes).release(); });
}

int shared_allgather(Progress progress, int scope, const void* own, std::size_t bytes,
                     const void** all) noexcept {
  return run(progress, scope, bytes, [=] { *all = allgather_to_hosts(scope, own, bytes).release(); });
}

void await_address_record(Progress progress, tessera_process process) {
  wait_with(progress, [process] { return request_address_record(process); });
}

}  // namespace tessera::runtime
