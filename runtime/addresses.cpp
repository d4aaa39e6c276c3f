// A rank's address record is one value in its host's cache and, unless that is enough for the job, in the
// launcher's store.
#include "runtime/addresses.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <mutex>
#include <set>
#include <system_error>
#include <tessera/quiet_thread.hpp>
#include <tessera/serialise.hpp>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/os/random.hpp"
#include "core/sync/wait.hpp"
#include "runtime/address_cache.hpp"
#include "runtime/failures.hpp"
#include "runtime/membership.hpp"
#include "runtime/messages.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera::runtime {
namespace {

using Secret = std::array<std::uint8_t, TESSERA_SECRET_BYTES>;

constexpr const char* store_key = "addr";
// Other launchers tell the ranks neither the secret nor the hosts' names, so those go into the records. No
// component's key has a dot.
constexpr const char* secret_key = ".secret";
constexpr const char* host_key = ".host";

// Each fetch takes a thread. A fetch from a rank that has yet to start lasts long, but each of the program's
// threads waits for only one such rank at a time.
constexpr std::size_t most_fetches = 64;

// The launcher normally answers in a millisecond or so. A btl that gets that answer starts to connect within
// a first MPI_Isend, and not in the program's next call, which may be far off. So `try_lookup` waits this
// long, but only while no other fetch is pending.
constexpr std::chrono::milliseconds time_for_prompt_answer{250};

struct State {
  std::mutex mutex;
  AddressRecord own;
  // By rank, and never changed once added. A rank that died before publishing has no record.
  std::map<int, std::optional<AddressRecord>> records;
  std::set<int> being_fetched;
  std::condition_variable fetch_ended;
  bool finished = false;
};

State& state() {
  static Immortal<State> instance;
  return *instance;
}

// An empty record, as in a job that uses only shared memory, then needs no room in the host's cache.
std::string bytes_of(const AddressRecord& record) { return record.empty() ? "" : plugin::serialise(record); }

[[noreturn]] void end_job_over(int peer, const std::exception& error) {
  say_and_end_job(fmt::format("rank {} cannot look up rank {}: {}", rank(), peer, error.what()));
}

void remember(int peer, std::optional<std::string_view> bytes) {
  const std::lock_guard guard(state().mutex);
  state().records.emplace(peer, bytes ? std::optional(parse_address_record(*bytes)) : std::nullopt);
  state().being_fetched.erase(peer);
}

// Returns whether `records` has the rank afterwards. It never waits.
bool find_locally(int peer) noexcept try {
  if (const std::lock_guard guard(state().mutex); state().records.contains(peer)) return true;
  // Checked before the cache, since the rank may publish and then die.
  const bool is_gone =
      !member().uses_store() && (std::ranges::count(dead_ranks(), peer) > 0 || !launcher_alive());
  const std::optional<std::string_view> bytes = find_in_host_cache(peer);
  if (bytes || is_gone) remember(peer, bytes);
  return bytes || is_gone;
} catch (const std::exception& error) {
  end_job_over(peer, error);
}

// Waits for the launcher, which may in turn wait for the rank to start.
void fetch_from_store(int peer) noexcept try {
  const std::optional<std::string> bytes =
      tolerates_faults() ? launcher().get(peer, store_key) : launcher().get_existing(peer, store_key);
  if (bytes) add_to_host_cache(peer, *bytes);
  remember(peer, bytes);
} catch (const std::exception& error) {
  end_job_over(peer, error);
}

void start_fetching(int peer, bool waits_for_prompt_answer) noexcept try {
  std::unique_lock lock(state().mutex);
  std::set<int>& pending = state().being_fetched;
  if (pending.size() == most_fetches || !pending.insert(peer).second) return;
  plugin::start_quiet_thread([peer] {
    fetch_from_store(peer);
    state().fetch_ended.notify_all();
    wake(&record().doorbell);
  }).detach();
  if (waits_for_prompt_answer && pending.size() == 1)
    state().fetch_ended.wait_for(lock, time_for_prompt_answer, [&] { return !pending.contains(peer); });
} catch (const std::exception&) {
  fetch_from_store(peer);  // There is no memory or no thread left, so the caller has to wait after all.
}

// The store may be asked only after the fence in finish_publishing.
bool is_too_early_for_store() { return member().uses_store() && !has_finished_publishing(); }

// Null if the rank has died before publishing.
const AddressRecord* await_record(int peer) {
  static Immortal<AddressRecord> none;
  if (peer == rank() && !has_finished_publishing()) return &state().own;
  if (is_too_early_for_store()) return &*none;
  while (!find_locally(peer)) {
    if (member().uses_store())
      fetch_from_store(peer);
    else
      std::this_thread::sleep_for(std::chrono::microseconds{500});  // A rank that starts rings no doorbell.
  }
  const std::lock_guard guard(state().mutex);
  const std::optional<AddressRecord>& record = state().records[peer];
  return record ? &*record : nullptr;
}

const std::string* find_value(const AddressRecord* record, std::string_view key) {
  if (record == nullptr) return nullptr;
  const auto value = record->find(key);
  return value != record->end() ? &value->second : nullptr;
}

bool is_rank_of_job(tessera_process process) { return process < static_cast<tessera_process>(size()); }

bool request_record(tessera_process process, bool waits_for_prompt_answer) {
  const auto peer = static_cast<int>(process);
  if (!is_rank_of_job(process) || peer == rank()) return true;
  if (is_too_early_for_store()) return false;
  if (member().uses_store() && !find_locally(peer)) start_fetching(peer, waits_for_prompt_answer);
  return find_locally(peer);
}

// Our own launcher gives the job a secret. Each MPI program that a script runs in turn needs its own, since
// the job's name is derived from it.
Secret secret_of_round() {
  Secret secret = std::to_array(member().memory.header().secret);
  for (std::size_t byte = 0; byte < sizeof member().record.round; ++byte)
    secret[byte] ^= static_cast<std::uint8_t>(member().record.round >> 8 * byte);
  return secret;
}

// Under other launchers each rank makes one up, and rank 0's becomes the job's.
const Secret& own_secret() {
  static const Secret secret = watched_by_launcher() ? secret_of_round() : random_value<Secret>();
  return secret;
}

}  // namespace

AddressRecord parse_address_record(std::string_view bytes) {
  if (bytes.empty()) return {};
  std::optional<AddressRecord> record = plugin::deserialise<AddressRecord>(bytes);
  if (!record) fail(MPI_ERR_OTHER, "a rank's addresses were damaged on their way");
  return std::move(*record);
}

std::string own_address_record() {
  const std::lock_guard guard(state().mutex);
  return bytes_of(state().own);
}

int publish(const char* key, const void* value, std::size_t bytes) noexcept try {
  const std::lock_guard guard(state().mutex);
  state().own[key].assign(static_cast<const char*>(value), bytes);
  return MPI_SUCCESS;
} catch (const std::bad_alloc&) {
  return MPI_ERR_NO_MEM;
}

void finish_publishing() {
  const std::lock_guard guard(state().mutex);
  if (state().finished) return;
  AddressRecord record = state().own;
  if (member().uses_store() && !watched_by_launcher()) {
    record[host_key] = host_name();
    if (rank() == 0) record[secret_key].assign(own_secret().begin(), own_secret().end());
  }
  const std::string bytes = bytes_of(record);
  const bool is_cached = size() > 1 && add_to_host_cache(rank(), bytes);
  if (member().uses_store()) {
    launcher().put(store_key, bytes);
    launcher().commit();
  } else if (size() > 1 && !is_cached) {
    fail(MPI_ERR_NO_MEM, "no shared memory is left to start with");
  }
  state().records.emplace(rank(), std::move(record));
  state().finished = true;
}

bool has_finished_publishing() {
  const std::lock_guard guard(state().mutex);
  return state().finished;
}

int look_up(tessera_process process, const char* key, const void** value, std::size_t* bytes) noexcept {
  const AddressRecord* record = nullptr;
  if (is_of_remote_job(process)) {
    if (RemoteJobProcess* remote = find_remote_job_process(process)) record = remote->address_record();
  } else {
    if (!is_rank_of_job(process)) return MPI_ERR_RANK;
    record = await_record(static_cast<int>(process));
    if (record == nullptr) return MPI_ERR_PROC_ABORTED;
  }
  const std::string* found = find_value(record, key);
  if (found == nullptr) return MPI_ERR_NAME;
  *value = found->data();
  *bytes = found->size();
  return MPI_SUCCESS;
}

int try_look_up(tessera_process process, const char* key, const void** value, std::size_t* bytes) noexcept {
  return request_record(process, true) ? look_up(process, key, value, bytes) : TESSERA_NOT_YET;
}

bool request_address_record(tessera_process process) noexcept { return request_record(process, false); }

void fetch_all_address_records() {
  // Each of a host's ranks starts at another place, so that they share the work.
  const int first = static_cast<int>(std::int64_t{size()} * member().local_rank / std::ssize(host_ranks()));
  for (int step = 0; step < size(); ++step) await_record((first + step) % size());
}

const char* host_name_of(tessera_process process) noexcept {
  constexpr const char* unknown = "an unknown host";
  if (const RemoteJobProcess* remote = find_remote_job_process(process))
    return remote->host->description.name.c_str();
  if (!is_rank_of_job(process)) return unknown;
  const int host = member().memory.entries()[process].locality.host;
  if (host == member().memory.header().host) return host_name();
  if (watched_by_launcher()) return member().memory.host_name(host);
  const std::string* name = find_value(await_record(static_cast<int>(process)), host_key);
  return name ? name->c_str() : unknown;
}

const std::uint8_t* job_secret() noexcept try {
  if (watched_by_launcher() || rank() == 0) return own_secret().data();
  const std::string* secret = find_value(await_record(0), secret_key);
  if (!secret || secret->size() != TESSERA_SECRET_BYTES)
    say_and_end_job("a component asked for the job's secret before the transports had started");
  return reinterpret_cast<const std::uint8_t*>(secret->data());
} catch (const Error& error) {
  say_and_end_job(error.what());
}

}  // namespace tessera::runtime
