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
  std::unique_ptr<RemoteJobMemory> memory{};
  std::map<std::uint32_t, RemoteJobProcess> by_rank{};
};

struct State {
  std::map<std::uint32_t, std::shared_ptr<RemoteJob>> jobs;  // By number. None is used twice.
  std::uint32_t last_number = 0;
  bool expects_remote_jobs = false;
  bool spans_hosts = false;
  std::vector<std::string> host_names;  // Numbered after this job's own hosts.
};

State& state() {
  static Immortal<State> instance;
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

int number_of_host(const std::string& name) {
  std::vector<std::string>& names = state().host_names;
  const auto place = std::ranges::find(names, name) - names.begin();
  if (place == std::ssize(names)) names.push_back(name);
  return member().host_count + static_cast<int>(place);
}

std::unique_ptr<RemoteJobMemory> open_memory(const ProcessDescription& owner) {
  Descriptor memfd = open_memfd_of(owner.pid, owner.descriptor, "tessera-job");
  if (!is_job_memory(memfd, owner.cookie)) return nullptr;
  try {
    return std::make_unique<RemoteJobMemory>(std::move(memfd), owner.round);
  } catch (const Error&) {
    return nullptr;
  }
}

RemoteJobProcess make_remote_process(const ProcessDescription& description, RemoteJob& job,
                                     bool offers_memory) {
  RemoteJobProcess remote{description, description.locality};
  if (description.host_name == host_name() && description.network_namespace == own_network_namespace()) {
    if (!job.memory) job.memory = open_memory(description);
    remote.is_on_this_host = job.memory && job.memory->memory.header().cookie == description.cookie &&
                             description.locality.local_rank >= 0 &&
                             description.locality.local_rank < job.memory->memory.header().local_size;
  }
  if (remote.is_on_this_host) remote.memory = job.memory.get();
  remote.shares_frames = remote.is_on_this_host && offers_memory && description.offers_memory;
  remote.locality.host =
      remote.is_on_this_host ? member().memory.header().host : number_of_host(remote.description.host_name);
  return remote;
}

}  // namespace

RemoteJobMemory::RemoteJobMemory(Descriptor memfd, std::uint32_t round)
    : memory(std::move(memfd)), arena(memory.descriptor(), memory.header().arena_offset, round) {}

bool RemoteJobProcess::has_exited() const {
  return is_on_this_host && ::kill(description.pid, 0) != 0 && errno == ESRCH;
}

void RemoteJobProcess::add_address_record(std::string_view text) {
  AddressRecord record = parse_address_record(text);
  if (address_records.empty() || address_records.back() != record)
    address_records.push_back(std::move(record));
}

std::uint64_t name_of(tessera_process process) noexcept {
  if (!is_of_remote_job(process)) return own_job_name() + process;
  const auto job = state().jobs.find(number_of_job(process));
  return job != state().jobs.end() ? job->second->name + rank_of(process) : 0;
}

std::optional<tessera_process> process_named(std::uint64_t name) noexcept {
  if (name - own_job_name() < static_cast<std::uint64_t>(size())) return name - own_job_name();
  for (const auto& [number, job] : state().jobs)
    if (name - job->name < job->size && job->by_rank.contains(rank_of(name - job->name)))
      return process_of(number, name - job->name);
  return std::nullopt;
}

ProcessDescription describe_self(bool offers_memory) {
  const JobMemory& memory = member().memory;
  ProcessDescription own{};
  own.job = own_job_name();
  std::memcpy(own.secret.data(), job_secret(), own.secret.size());
  own.rank = rank();
  own.job_size = size();
  own.locality = memory.entries()[rank()].locality;
  own.network_namespace = own_network_namespace();
  own.cookie = memory.header().cookie;
  own.pid = ::getpid();
  own.descriptor = memory.descriptor();
  own.round = member().record.round - 1;
  own.offers_memory = offers_memory;
  own.host_name = host_name();
  return own;
}

RemoteJobProcess* find_remote_job_process(tessera_process process) noexcept {
  const auto job = state().jobs.find(number_of_job(process));
  if (job == state().jobs.end()) return nullptr;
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
  const auto job = state().jobs.find(number_of_job(process));
  return job != state().jobs.end() ? job->second : nullptr;
}

KnownProcess add_process(const ProcessDescription& description, bool offers_memory) {
  if (description.rank < 0 || description.rank >= description.job_size)
    fail(MPI_ERR_OTHER, "another job has described itself wrongly; do both use the same release of Tessera?");
  if (description.job == own_job_name())
    return {static_cast<tessera_process>(description.rank), nullptr, false};

  auto& jobs = state().jobs;
  auto job = std::ranges::find(jobs, description.job, [](const auto& entry) { return entry.second->name; });
  if (job == jobs.end()) {
    RemoteJob added{description.job, static_cast<std::uint32_t>(description.job_size)};
    job = jobs.emplace(++state().last_number, std::make_shared<RemoteJob>(std::move(added))).first;
  }
  const auto rank = static_cast<std::uint32_t>(description.rank);
  const bool is_new = !job->second->by_rank.contains(rank);
  if (is_new)
    job->second->by_rank.emplace(rank, make_remote_process(description, *job->second, offers_memory));
  return {process_of(job->first, rank), job->second, is_new};
}

void expect_remote_jobs() { state().expects_remote_jobs = true; }

bool knows_remote_jobs() noexcept { return state().expects_remote_jobs; }

void span_hosts() { state().spans_hosts = true; }

bool spans_hosts() noexcept { return member().host_count > 1 || state().spans_hosts; }

bool is_needed(tessera_process process) {
  const auto job = state().jobs.find(number_of_job(process));
  return job != state().jobs.end() && job->second.use_count() > 1;
}

std::vector<tessera_process> remote_job_processes() {
  std::vector<tessera_process> processes;
  for (const auto& [number, job] : state().jobs)
    for (const auto& [rank, remote] : job->by_rank) processes.push_back(process_of(number, rank));
  return processes;
}

void forget(tessera_process process) {
  const auto job = state().jobs.find(number_of_job(process));
  TESSERA_ASSERT(job != state().jobs.end() && !is_needed(process),
                 "only a known process that nothing holds is forgotten");
  job->second->by_rank.erase(rank_of(process));
  if (job->second->by_rank.empty()) state().jobs.erase(job);
}

}  // namespace tessera::runtime
