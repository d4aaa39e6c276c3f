// Each exchange fills one segment per host. Only the leaders use the store, though all ranks join its fences.
#include "frameworks/pmi/exchanges.hpp"

#include <algorithm>
#include <atomic>
#include <functional>
#include <tessera/quiet_thread.hpp>

#include "core/base/error.hpp"
#include "core/report/messages.hpp"
#include "core/sync/lock.hpp"
#include "core/sync/wait.hpp"
#include "runtime/addresses.hpp"
#include "runtime/host_segment.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

// With more hosts, a second fence costs less than each leader's getting from every other.
constexpr int most_hosts_that_ask_each_other = 8;

// For the transports that wake no sleeper.
constexpr std::chrono::milliseconds longest_nap{1};

bool (*drive_progress)() = nullptr;
constinit std::uint64_t keys_used = 0;

bool is_leader() { return member().local_rank == 0; }
bool spans_hosts(int scope) { return scope != TESSERA_SCOPE_HOST && member().host_count > 1; }
bool is_root(int scope) { return scope == TESSERA_SCOPE_HOST ? is_leader() : rank() == 0; }
bool uses_buffers(int scope) { return scope != TESSERA_SCOPE_LEADERS || is_leader(); }
std::string next_key() { return fmt::format("x{}", keys_used++); }

std::size_t members_of(int scope) {
  if (scope == TESSERA_SCOPE_JOB) return size();
  return scope == TESSERA_SCOPE_HOST ? host_ranks().size() : member().host_count;
}

std::size_t place_in(int scope, int peer) {
  const tessera_locality& where = member().memory.entries()[peer].locality;
  if (scope == TESSERA_SCOPE_JOB) return peer;
  return scope == TESSERA_SCOPE_HOST ? where.local_rank : where.host;
}

// By host, the ranks that contribute to an allgather. The first of each is the leader.
std::vector<std::vector<int>> contributors(int scope) {
  std::vector<std::vector<int>> by_host(member().host_count);
  for (int peer = 0; peer < size(); ++peer) {
    const tessera_locality& where = member().memory.entries()[peer].locality;
    if (scope == TESSERA_SCOPE_JOB || where.local_rank == 0) by_host[where.host].push_back(peer);
  }
  return by_host;
}

std::string get_exactly(int peer, std::string_view key, std::size_t bytes) {
  std::string value = launcher().get_existing(peer, key);
  if (value.size() != bytes)
    fail(MPI_ERR_OTHER, "rank {} gave {} bytes where {} were expected", peer, value.size(), bytes);
  return value;
}

void spread_from_root(const HostSegment& segment) {
  const std::string key = next_key();
  if (rank() == 0) launcher().put(key, {segment.data(), segment.size()});
  launcher().commit();
  if (is_leader() && rank() != 0) std::ranges::copy(get_exactly(0, key, segment.size()), segment.data());
}

void gather_between_hosts(int scope, const HostSegment& segment, std::size_t bytes) {
  const auto block_of = [&](int peer) { return segment.data() + place_in(scope, peer) * bytes; };
  const std::vector<std::vector<int>> hosts = contributors(scope);
  const std::string key = next_key();
  if (is_leader()) {
    std::string blocks;
    for (const int peer : hosts[member().memory.header().host]) blocks.append(block_of(peer), bytes);
    launcher().put(key, blocks);
  }
  launcher().commit();

  const bool through_root = member().host_count > most_hosts_that_ask_each_other;
  if (through_root ? rank() == 0 : is_leader()) {
    for (const std::vector<int>& ranks : hosts) {
      if (ranks.front() == rank()) continue;
      const std::string blocks = get_exactly(ranks.front(), key, ranks.size() * bytes);
      for (std::size_t index = 0; index < ranks.size(); ++index)
        blocks.copy(block_of(ranks[index]), bytes, index * bytes);
    }
  }
  if (through_root) spread_from_root(segment);
}

HostSegment broadcast_to_hosts(int scope, const void* data, std::size_t bytes) {
  HostSegment segment(bytes);
  if (is_root(scope)) std::copy_n(static_cast<const char*>(data), bytes, segment.data());
  if (spans_hosts(scope)) spread_from_root(segment);
  host_barrier();
  return segment;
}

HostSegment allgather_to_hosts(int scope, const void* own, std::size_t bytes) {
  HostSegment segment(members_of(scope) * bytes);
  if (uses_buffers(scope))
    std::copy_n(static_cast<const char*>(own), bytes, segment.data() + place_in(scope, rank()) * bytes);
  host_barrier();
  if (!spans_hosts(scope)) return segment;
  gather_between_hosts(scope, segment, bytes);
  host_barrier();
  return segment;
}

void or_end_job(const std::function<void()>& work) noexcept try {
  work();
} catch (const std::exception& error) {
  say_and_end_job(
      fmt::format("rank {} failed in an exchange through the launcher: {}", rank(), error.what()));
}

// A component's calls block, so another thread makes them.
void keep_messages_moving(const std::function<void()>& blocking_calls) {
  std::atomic<bool> done = false;
  std::thread thread = plugin::start_quiet_thread([&] {
    or_end_job(blocking_calls);
    done = true;
    wake(&record().doorbell);
  });
  for (Backoff backoff; !done; library_lock::give_way()) {
    if (drive_progress()) {
      backoff.reset();
    } else if (!backoff.pause()) {
      backoff.sleep(longest_nap);
    }
  }
  thread.join();
}

int run(int scope, std::size_t bytes, const std::function<void()>& exchange) {
  if (scope < TESSERA_SCOPE_JOB || scope > TESSERA_SCOPE_LEADERS || bytes > longest_whole_value / size())
    return MPI_ERR_ARG;
  or_end_job([&] {
    if (!drive_progress) return exchange();
    if (spans_hosts(scope)) keep_messages_moving(look_up_all);  // A fence leaves the launcher deaf to gets.
    keep_messages_moving(exchange);
  });
  return MPI_SUCCESS;
}

void copy_out(int scope, const HostSegment& segment, void* buffer) {
  if (uses_buffers(scope)) std::copy_n(segment.data(), segment.size(), static_cast<char*>(buffer));
}

}  // namespace

int barrier(int scope) noexcept {
  return run(scope, 0, [=] { spans_hosts(scope) ? launcher().fence() : host_barrier(); });
}

int broadcast(int scope, void* data, std::size_t bytes) noexcept {
  return run(scope, bytes / size(), [=] { copy_out(scope, broadcast_to_hosts(scope, data, bytes), data); });
}

int allgather(int scope, const void* own, std::size_t bytes, void* all) noexcept {
  return run(scope, bytes, [=] { copy_out(scope, allgather_to_hosts(scope, own, bytes), all); });
}

int shared_broadcast(int scope, const void* data, std::size_t bytes, const void** copy) noexcept {
  return run(scope, bytes / size(), [=] { *copy = broadcast_to_hosts(scope, data, bytes).release(); });
}

int shared_allgather(int scope, const void* own, std::size_t bytes, const void** all) noexcept {
  return run(scope, bytes, [=] { *all = allgather_to_hosts(scope, own, bytes).release(); });
}

void await_start_of(tessera_process process) {
  if (!may_be_late(process)) return;
  keep_messages_moving([process] {
    const void* value = nullptr;
    std::size_t bytes = 0;
    look_up(process, "none", &value, &bytes);  // Any key's answer comes once the process has published all.
  });
}

void set_progress(bool (*progress)()) { drive_progress = progress; }

}  // namespace tessera::runtime
