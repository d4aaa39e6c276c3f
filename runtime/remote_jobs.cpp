#include "runtime/remote_jobs.hpp"

#include <signal.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <tessera/assert.hpp>
#include <tessera/keyed_hash.hpp>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/os/files.hpp"
#include "runtime/addresses.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

struct RemoteJob {
  std::uint64_t name;
  std::uint32_t size;
  std::map<std::int32_t, RemoteHost> hosts{};  // By that job's own numbers.
  std::map<std::uint32_t, RemoteJobProcess> by_rank{};
};

struct Registry {
  std::map<std::uint32_t, std::shared_ptr<RemoteJob>> jobs;  // By number. None is used twice.
  std::uint32_t last_number = 0;
  bool expects_remote_jobs = false;
  bool spans_hosts = false;
  std::int32_t remote_hosts = 0;  // They are numbered after this job's own.
};

Registry& registry() {
  static Immortal<Registry> instance;
  return *instance;
}

std::uint32_t number_of_job(tessera_process process) { return static_cast<std::uint32_t>(process >> 32); }
std::uint32_t rank_of(tessera_process process) { return static_cast<std::uint32_t>(process); }
tessera_process process_of(std::uint32_t job, std::uint64_t rank) {
  return tessera_process{job} << 32 | rank;
}

// Random, so the ranges of two jobs' names are most unlikely to overlap.
std::uint64_t own_job_name() {
  static const std::uint64_t name = plugin::keyed_hash(job_secret(), {0});
  return name;
}

// A sleeper's wake socket can be reached only from within its namespace.
std::uint64_t own_network_namespace() {
  struct stat status {};
  return ::stat("/proc/self/ns/net", &status) == 0 ? status.st_ino : 0;
}

std::unique_ptr<RemoteJobMemory> open_memory(const HostDescription& host, int pid) {
  if (host.name != host_name() || host.network_namespace != own_network_namespace()) return nullptr;
  Descriptor memfd = open_memfd_of(pid, host.descriptor, job_memfd_name);
  if (!is_job_memory(memfd, host.cookie)) return nullptr;
  try {
    return std::make_unique<RemoteJobMemory>(std::move(memfd), host.round);
  } catch (const Error&) {
    return nullptr;
  }
}

[[noreturn]] void reject_description() {
  fail(MPI_ERR_OTHER, "another job has described itself wrongly; do both use the same release of Tessera?");
}

const RemoteHost& host_of(const ProcessDescription& description, RemoteJob& job) {
  if (const auto known = job.hosts.find(description.locality.host); known != job.hosts.end())
    return known->second;
  if (!description.host) reject_description();
  std::unique_ptr<RemoteJobMemory> memory = open_memory(*description.host, description.pid);
  const std::int32_t number =
      memory ? member().memory.header().host : member().host_count + registry().remote_hosts++;
  return job.hosts
      .emplace(description.locality.host, RemoteHost{*description.host, number, std::move(memory)})
      .first->second;
}

RemoteJobProcess make_remote_process(const ProcessDescription& description, RemoteJob& job,
                                     bool offers_memory) {
  const RemoteHost& host = host_of(description, job);
  RemoteJobProcess remote{&host, description.locality, description.pid};
  remote.locality.host = host.number;
  if (!host.memory) return remote;
  if (remote.locality.local_rank < 0 || remote.locality.local_rank >= host.memory->memory.header().local_size)
    reject_description();
  remote.memory = host.memory.get();
  remote.shares_frames = offers_memory && description.offers_memory;
  return remote;
}

}  // namespace

RemoteJobMemory::RemoteJobMemory(Descriptor memfd, std::uint32_t round)
    : memory(std::move(memfd)), arena(memory.descriptor(), memory.header().arena_offset, round) {}

bool RemoteJobProcess::has_exited() const {
  return is_on_this_host() && ::kill(pid, 0) != 0 && errno == ESRCH;
}

void RemoteJobProcess::add_address_record(std::string_view text) {
  const AddressRecord record = parse_address_record(text);  // A damaged one fails the handshake.
  const bool is_known = !address_records.empty() && address_records.front() == record;
  unread_address_record = is_known ? "" : text;
}

const AddressRecord* RemoteJobProcess::address_record() {
  if (!unread_address_record.empty())
    address_records.push_front(parse_address_record(std::exchange(unread_address_record, {})));
  return address_records.empty() ? nullptr : &address_records.front();
}

std::uint64_t name_of(tessera_process process) noexcept {
  if (!is_of_remote_job(process)) return own_job_name() + process;
  const auto job = registry().jobs.find(number_of_job(process));
  return job != registry().jobs.end() ? job->second->name + rank_of(process) : 0;
}

std::optional<tessera_process> process_named(std::uint64_t name) noexcept {
  if (name - own_job_name() < static_cast<std::uint64_t>(size())) return name - own_job_name();
  for (const auto& [number, job] : registry().jobs)
    if (name - job->name < job->size && job->by_rank.contains(rank_of(name - job->name)))
      return process_of(number, name - job->name);
  return std::nullopt;
}

ProcessDescription describe_self(bool offers_memory, bool with_host) {
  const JobMemory& memory = member().memory;
  ProcessDescription own{own_job_name(), rank(),        memory.entries()[rank()].locality,
                         ::getpid(),     offers_memory, {}};
  if (!with_host) return own;
  own.host = {.secret = {},
              .job_size = size(),
              .name = host_name(),
              .network_namespace = own_network_namespace(),
              .cookie = memory.header().cookie,
              .round = member().record.round - 1,
              .descriptor = memory.descriptor()};
  std::memcpy(own.host->secret.data(), job_secret(), TESSERA_SECRET_BYTES);
  return own;
}

RemoteJobProcess* find_remote_job_process(tessera_process process) noexcept {
  const auto job = registry().jobs.find(number_of_job(process));
  if (job == registry().jobs.end()) return nullptr;
  const auto remote = job->second->by_rank.find(rank_of(process));
  return remote != job->second->by_rank.end() ? &remote->second : nullptr;
}

tessera_doorbell* doorbell_in_reach(tessera_process process) {
  if (!is_of_remote_job(process)) return job_services().doorbell(process);
  const RemoteJobProcess* remote = find_remote_job_process(process);
  return remote != nullptr && remote->memory != nullptr ? &remote->record().doorbell : nullptr;
}

Arena& arena_of(tessera_process process) {
  return is_of_remote_job(process) ? find_remote_job_process(process)->memory->arena : member().arena;
}

JobHold hold_job_of(tessera_process process) {
  const auto job = registry().jobs.find(number_of_job(process));
  return job != registry().jobs.end() ? job->second : nullptr;
}

KnownProcess add_process(const ProcessDescription& description, bool offers_memory) {
  const auto rank = static_cast<std::uint32_t>(description.rank);
  if (description.job == own_job_name() && rank >= static_cast<std::uint32_t>(size())) reject_description();
  if (description.job == own_job_name())
    return {static_cast<tessera_process>(description.rank), nullptr, false};

  auto& jobs = registry().jobs;
  auto job = std::ranges::find(jobs, description.job, [](const auto& entry) { return entry.second->name; });
  if (job == jobs.end()) {
    if (!description.host) reject_description();
    RemoteJob added{description.job, static_cast<std::uint32_t>(description.host->job_size)};
    job = jobs.emplace(++registry().last_number, std::make_shared<RemoteJob>(std::move(added))).first;
  }
  if (rank >= job->second->size) reject_description();
  const bool is_new = !job->second->by_rank.contains(rank);
  if (is_new)
    job->second->by_rank.emplace(rank, make_remote_process(description, *job->second, offers_memory));
  return {process_of(job->first, rank), job->second, is_new};
}

void expect_remote_jobs() { registry().expects_remote_jobs = true; }

bool knows_remote_jobs() noexcept { return registry().expects_remote_jobs; }

void span_hosts() { registry().spans_hosts = true; }

bool spans_hosts() noexcept { return member().host_count > 1 || registry().spans_hosts; }

bool is_needed(tessera_process process) {
  const auto job = registry().jobs.find(number_of_job(process));
  return job != registry().jobs.end() && job->second.use_count() > 1;
}

std::vector<tessera_process> remote_job_processes() {
  std::vector<tessera_process> processes;
  for (const auto& [number, job] : registry().jobs)
    for (const auto& [rank, remote] : job->by_rank) processes.push_back(process_of(number, rank));
  return processes;
}

void forget(tessera_process process) {
  const auto job = registry().jobs.find(number_of_job(process));
  TESSERA_ASSERT(job != registry().jobs.end() && !is_needed(process),
                 "only a known process that nothing holds is forgotten");
  job->second->by_rank.erase(rank_of(process));
  if (job->second->by_rank.empty()) registry().jobs.erase(job);
}

}  // namespace tessera::runtime
