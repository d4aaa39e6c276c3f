#include "runtime/remote_jobs.hpp"

#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <tessera/keyed_hash.hpp>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/os/files.hpp"
#include "runtime/addresses.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

struct ForeignJob {
  std::uint64_t name;
  std::uint32_t size;
  std::unique_ptr<ForeignMemory> memory{};
  std::map<std::uint32_t, RemoteJobProcess> by_rank{};
};

struct State {
  std::map<std::uint32_t, std::shared_ptr<ForeignJob>> jobs;  // By number. None is used twice.
  std::uint32_t jobs_met = 0;
  bool has_met = false;
  bool met_elsewhere = false;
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

// Random, and so far from any other job's that their ranks never overlap.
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

std::unique_ptr<ForeignMemory> open_memory(const Description& owner) {
  Descriptor memfd = open_memfd_of(owner.pid, owner.descriptor, "tessera-job");
  std::uint64_t cookie = 0;
  if (::pread(memfd.get(), &cookie, sizeof cookie, 0) != sizeof cookie || cookie != owner.cookie)
    return nullptr;
  try {
    return std::make_unique<ForeignMemory>(std::move(memfd), owner.round);
  } catch (const Error&) {
    return nullptr;
  }
}

RemoteJobProcess make_stranger(const Description& description, ForeignJob& job, bool offers_memory) {
  RemoteJobProcess stranger{description, description.locality};
  stranger.description.host_name[sizeof description.host_name - 1] = '\0';
  if (std::strcmp(stranger.description.host_name, host_name()) == 0 &&
      description.network_namespace == own_network_namespace()) {
    if (!job.memory) job.memory = open_memory(description);
    stranger.is_on_this_host = job.memory && job.memory->memory.header().cookie == description.cookie &&
                               description.locality.local_rank >= 0 &&
                               description.locality.local_rank < job.memory->memory.header().local_size;
  }
  if (stranger.is_on_this_host) stranger.memory = job.memory.get();
  stranger.shares_frames = stranger.is_on_this_host && offers_memory && description.offers_memory != 0;
  stranger.locality.host = stranger.is_on_this_host ? member().memory.header().host
                                                    : number_of_host(stranger.description.host_name);
  return stranger;
}

}  // namespace

ForeignMemory::ForeignMemory(Descriptor memfd, std::uint32_t round)
    : memory(std::move(memfd)), arena(memory.descriptor(), memory.header().arena_offset, round) {}

bool RemoteJobProcess::has_exited() const {
  return is_on_this_host && ::kill(description.pid, 0) != 0 && errno == ESRCH;
}

void RemoteJobProcess::add_card(std::string_view text) {
  Card card = parse_card(text);
  if (cards.empty() || cards.back() != card) cards.push_back(std::move(card));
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

Description describe_self(bool offers_memory) {
  const JobMemory& memory = member().memory;
  Description own{};
  own.job = own_job_name();
  std::memcpy(own.secret, job_secret(), sizeof own.secret);
  own.rank = rank();
  own.job_size = size();
  own.locality = memory.entries()[rank()].locality;
  own.network_namespace = own_network_namespace();
  own.cookie = memory.header().cookie;
  own.pid = ::getpid();
  own.descriptor = memory.descriptor();
  own.round = member().record.round - 1;
  own.offers_memory = offers_memory ? 1 : 0;
  std::string_view{host_name()}.copy(own.host_name, sizeof own.host_name - 1);
  return own;
}

RemoteJobProcess* find_remote_job_process(tessera_process process) noexcept {
  const auto job = state().jobs.find(number_of_job(process));
  if (job == state().jobs.end()) return nullptr;
  const auto stranger = job->second->by_rank.find(rank_of(process));
  return stranger != job->second->by_rank.end() ? &stranger->second : nullptr;
}

tessera_doorbell* doorbell_in_reach(tessera_process process) {
  if (!is_of_remote_job(process)) return job_services().doorbell(process);
  const RemoteJobProcess* stranger = find_remote_job_process(process);
  return stranger != nullptr && stranger->memory != nullptr ? &stranger->record().doorbell : nullptr;
}

Arena& arena_of(tessera_process process) {
  return is_of_remote_job(process) ? find_remote_job_process(process)->memory->arena : member().arena;
}

JobHold hold_job_of(tessera_process stranger) {
  const auto job = state().jobs.find(number_of_job(stranger));
  return job != state().jobs.end() ? job->second : nullptr;
}

Acquaintance get_to_know(const Description& description, bool offers_memory) {
  if (description.rank < 0 || description.rank >= description.job_size)
    fail(MPI_ERR_OTHER, "another job has described itself wrongly; do both use the same release of Tessera?");
  if (description.job == own_job_name())
    return {static_cast<tessera_process>(description.rank), nullptr, false};

  auto& jobs = state().jobs;
  auto job = std::ranges::find(jobs, description.job, [](const auto& entry) { return entry.second->name; });
  if (job == jobs.end()) {
    ForeignJob met{description.job, static_cast<std::uint32_t>(description.job_size)};
    job = jobs.emplace(++state().jobs_met, std::make_shared<ForeignJob>(std::move(met))).first;
  }
  const auto rank = static_cast<std::uint32_t>(description.rank);
  const bool is_new = !job->second->by_rank.contains(rank);
  if (is_new) job->second->by_rank.emplace(rank, make_stranger(description, *job->second, offers_memory));
  return {process_of(job->first, rank), job->second, is_new};
}

void expect_remote_jobs() { state().has_met = true; }

bool knows_remote_jobs() noexcept { return state().has_met; }

void span_hosts() { state().met_elsewhere = true; }

bool spans_hosts() noexcept { return member().host_count > 1 || state().met_elsewhere; }

bool is_needed(tessera_process stranger) {
  const auto job = state().jobs.find(number_of_job(stranger));
  return job != state().jobs.end() && job->second.use_count() > 1;
}

std::vector<tessera_process> remote_job_processes() {
  std::vector<tessera_process> strangers;
  for (const auto& [number, job] : state().jobs)
    for (const auto& [rank, stranger] : job->by_rank) strangers.push_back(process_of(number, rank));
  return strangers;
}

void forget(tessera_process stranger) {
  const auto job = state().jobs.find(number_of_job(stranger));
  job->second->by_rank.erase(rank_of(stranger));
  if (job->second->by_rank.empty()) state().jobs.erase(job);
}

}  // namespace tessera::runtime
