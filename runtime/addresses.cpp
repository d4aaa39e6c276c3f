// All that a rank publishes is one value in the launcher's store: its card.
#include "runtime/addresses.hpp"

#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <new>
#include <string>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/report/messages.hpp"
#include "runtime/address_cache.hpp"
#include "runtime/failures.hpp"
#include "runtime/host_addresses.hpp"
#include "runtime/job.hpp"
#include "runtime/membership.hpp"
#include "runtime/remote_jobs.hpp"

namespace tessera::runtime {
namespace {

using Length = std::uint32_t;

constexpr const char* store_key = "card";
// No component's key has a dot.
constexpr const char* secret_key = ".secret";
constexpr const char* host_key = ".host";

struct State {
  std::mutex mutex;
  std::map<int, Card> cards;  // By rank. Only this rank's ever changes, until it is finished.
  Card for_other_jobs;
  bool finished = false;
};

State& state() {
  static Immortal<State> instance;
  return *instance;
}

void append_field(std::string& text, std::string_view field) {
  const auto length = static_cast<Length>(field.size());
  text.append(reinterpret_cast<const char*>(&length), sizeof length).append(field);
}

std::string take_field(std::string_view& text) {
  Length length = 0;
  text.copy(reinterpret_cast<char*>(&length), sizeof length);
  if (text.size() < sizeof length + length) fail(MPI_ERR_OTHER, "the launcher damaged a rank's addresses");
  std::string field(text.substr(sizeof length, length));
  text.remove_prefix(sizeof length + length);
  return field;
}

std::string serialise(const Card& card) {
  std::string text;
  for (const auto& [key, value] : card) {
    append_field(text, key);
    append_field(text, value);
  }
  return text;
}

// Empty if the rank has died without putting one.
std::string fetch(int peer) {
  if (std::optional<std::string> kept = kept_for_host(peer)) return *kept;
  std::string text = tolerates_faults() ? launcher().get(peer, store_key).value_or("")
                                        : launcher().get_existing(peer, store_key);
  if (!text.empty()) keep_for_host(peer, text);
  return text;
}

// The launcher's, but another for each MPI program that a script runs in turn, as the job's name comes of it.
const std::uint8_t* secret_of_round() {
  static const auto secret = [] {
    auto bytes = std::to_array(member().memory.header().secret);
    for (std::size_t byte = 0; byte < sizeof member().record.round; ++byte)
      bytes[byte] ^= static_cast<std::uint8_t>(member().record.round >> 8 * byte);
    return bytes;
  }();
  return secret.data();
}

// Null if that rank published no such value.
const std::string* find_value(int peer, std::string_view key) noexcept try {
  std::unique_lock lock(state().mutex);
  auto card = state().cards.find(peer);
  if (card == state().cards.end()) {
    if (!state().finished) return nullptr;
    lock.unlock();  // The rank may be late.
    Card fetched = parse_card(fetch(peer));
    lock.lock();
    card = state().cards.emplace(peer, std::move(fetched)).first;
  }
  const auto value = card->second.find(key);
  return value != card->second.end() ? &value->second : nullptr;
} catch (const std::exception& error) {
  say_and_end_job(fmt::format("rank {} cannot look up rank {}: {}", rank(), peer, error.what()));
}

const std::string* find_value(const RemoteJobProcess* stranger, std::string_view key) {
  if (stranger == nullptr || stranger->cards.empty()) return nullptr;
  const auto value = stranger->cards.back().find(key);
  return value != stranger->cards.back().end() ? &value->second : nullptr;
}

}  // namespace

Card parse_card(std::string_view text) {
  Card card;
  while (!text.empty()) {
    std::string key = take_field(text);
    card[std::move(key)] = take_field(text);
  }
  return card;
}

std::string own_card() {
  const std::lock_guard guard(state().mutex);
  return serialise(state().for_other_jobs);
}

int publish(const char* key, const void* value, std::size_t bytes) noexcept try {
  const std::lock_guard guard(state().mutex);
  state().for_other_jobs[key].assign(static_cast<const char*>(value), bytes);
  if (state().finished) return MPI_SUCCESS;
  if (!member().uses_store()) return host_cards::publish(key, value, bytes);
  state().cards[rank()][key].assign(static_cast<const char*>(value), bytes);
  return MPI_SUCCESS;
} catch (const std::bad_alloc&) {
  return MPI_ERR_NO_MEM;
}

void finish_publishing() {
  const std::lock_guard guard(state().mutex);
  if (state().finished) return;
  if (!member().uses_store()) {
    host_cards::finish_publishing();
    state().finished = true;
    return;
  }
  Card& card = state().cards[rank()];
  card[host_key] = host_name();
  if (rank() == 0 && !watched_by_launcher())
    card[secret_key].assign(reinterpret_cast<const char*>(host_cards::job_secret()), TESSERA_SECRET_BYTES);
  const std::string text = serialise(card);
  keep_for_host(rank(), text);
  launcher().put(store_key, text);
  launcher().commit();
  state().finished = true;
}

int look_up(tessera_process process, const char* key, const void** value, std::size_t* bytes) noexcept {
  if (!is_of_remote_job(process) && process >= static_cast<tessera_process>(size())) return MPI_ERR_RANK;
  if (!is_of_remote_job(process) && !member().uses_store())
    return host_cards::look_up(process, key, value, bytes);
  const std::string* found = is_of_remote_job(process) ? find_value(find_remote_job_process(process), key)
                                                       : find_value(static_cast<int>(process), key);
  if (!found && !is_of_remote_job(process) && tolerates_faults() &&
      !find_value(static_cast<int>(process), host_key))
    return MPI_ERR_PROC_ABORTED;
  if (!found) return MPI_ERR_NAME;
  *value = found->data();
  *bytes = found->size();
  return MPI_SUCCESS;
}

bool may_be_late(tessera_process process) {
  // Under other launchers, ranks start together.
  if (is_of_remote_job(process) || !watched_by_launcher()) return false;
  if (!member().uses_store()) return !host_cards::has_finished_publishing(process);
  const std::lock_guard guard(state().mutex);
  return !state().cards.contains(static_cast<int>(process)) && !kept_for_host(static_cast<int>(process));
}

void look_up_all() {
  // Each from a place of its own, so that a host's ranks share the work.
  const int first = static_cast<int>(std::int64_t{size()} * member().local_rank / std::ssize(host_ranks()));
  for (int step = 0; step < size(); ++step) find_value((first + step) % size(), host_key);
}

const char* host_name_of(tessera_process process) noexcept {
  constexpr const char* unknown = "an unknown host";
  if (const RemoteJobProcess* stranger = find_remote_job_process(process))
    return stranger->description.host_name;
  if (process >= static_cast<tessera_process>(size())) return unknown;
  const int host = member().memory.entries()[process].locality.host;
  if (host == member().memory.header().host) return host_name();
  if (watched_by_launcher()) return member().memory.host_name(host);
  const std::string* name = find_value(static_cast<int>(process), host_key);
  return name ? name->c_str() : unknown;
}

const std::uint8_t* job_secret() noexcept {
  if (!member().uses_store()) return host_cards::job_secret();
  if (watched_by_launcher()) return secret_of_round();
  const std::string* secret = find_value(0, secret_key);
  if (!secret || secret->size() != TESSERA_SECRET_BYTES)
    say_and_end_job("a component asked for the job's secret before the transports had started");
  return reinterpret_cast<const std::uint8_t*>(secret->data());
}

}  // namespace tessera::runtime
