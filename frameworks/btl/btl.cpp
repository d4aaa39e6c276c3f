#include "frameworks/btl/btl.hpp"

#include <algorithm>
#include <cstring>
#include <list>
#include <string>
#include <vector>

#include "core/base/error.hpp"
#include "core/base/immortal.hpp"
#include "core/mca/framework.hpp"
#include "core/report/explain.hpp"
#include "core/sync/wait.hpp"

namespace tessera::btl {
namespace {

constexpr Framework framework{"btl", TESSERA_BTL_VERSION};

struct Transport {
  std::string_view name;
  int priority;
  tessera_btl table{};
  bool used = false;
};

struct State {
  const tessera_services* services = nullptr;
  const tessera_job_services* job = nullptr;
  const tessera_btl_host* host = nullptr;
  std::list<Transport> transports;  // By descending priority.
  std::vector<decltype(tessera_btl::progress)> pollers;
  std::vector<decltype(tessera_btl::flush)> flushers;
  std::vector<std::string_view> asked;
  std::string refusal;  // Why a component that the user named did not start.
  bool started = false;
  bool is_prepared_for_remote_jobs = false;
  bool reaches_further = false;
};

State& state() {
  static Immortal<State> instance;
  return *instance;
}

bool takes_remote_jobs(const tessera_btl& table) { return (table.flags & TESSERA_BTL_OTHER_JOBS) != 0; }

bool reaches(const Transport& transport, tessera_process peer) {
  return (!TESSERA_IS_OF_OTHER_JOB(peer) || takes_remote_jobs(transport.table)) &&
         transport.table.reaches(peer) != 0;
}

Transport* transport_to(tessera_process peer) {
  for (Transport& transport : state().transports)
    if (reaches(transport, peer)) return &transport;
  return nullptr;
}

Channel channel_of(const Transport& transport) {
  return {.reserve = transport.table.reserve,
          .commit = transport.table.commit,
          .fill = transport.table.fill,
          .commit_lazily = transport.table.commit_lazily,
          .send_directly = transport.table.send_directly,
          .table = &transport.table,
          .name = transport.name};
}

bool on_this_host(tessera_process peer) { return state().job->doorbell(peer) != nullptr; }

[[noreturn]] void reject_unreachable(tessera_process peer) {
  const bool is_self = peer == state().job->self();
  if (!is_self && !state().refusal.empty()) fail(MPI_ERR_OTHER, "{}", state().refusal);
  std::string running;
  for (const Transport& transport : state().transports) running.append(" ").append(transport.name);
  const char* whom = is_self              ? "a rank with itself"
                     : on_this_host(peer) ? "the ranks of this host"
                                          : "the hosts of this job";
  const char* needed = is_self ? "self" : on_this_host(peer) ? "sm" : "tcp";
  fail(MPI_ERR_OTHER,
       "no btl connects {} (running:{}). Allow the component {} in the parameter \"btl\", and check that "
       "tessera_info lists it",
       whom, running.empty() ? " none" : running, needed);
}

void check_table(const Transport& transport) {
  const tessera_btl& table = transport.table;
  if (!table.start || !table.reaches || !table.connect || !table.reserve || !table.commit || !table.progress)
    fail(MPI_ERR_OTHER,
         "btl {} lacks one of start, reaches, connect, reserve, commit and progress, which btl.h requires; "
         "mend the plugin, or leave it out with \"--mca btl ^{}\"",
         transport.name, transport.name);
}

void check_limits(const Channel& channel) {
  const auto reject = [&](const std::string& fault) {
    fail(MPI_ERR_OTHER, "btl {} {}; mend the plugin's connect, or leave it out with \"--mca btl ^{}\"",
         channel.name, fault, channel.name);
  };
  const auto require = [&](const char* name, std::size_t bytes, std::size_t least) {
    if (bytes < least || bytes > PTRDIFF_MAX)
      reject(
          fmt::format("gives {} bytes as {}, which must be at least {} and below 2^63", bytes, name, least));
  };
  const tessera_btl_endpoint* limits = channel.endpoint;
  if (limits == nullptr) return reject("has connected, but gives no endpoint");
  constexpr std::size_t least_fragment = 64;
  require("smallest_fragment", limits->smallest_fragment, least_fragment);
  require("largest_fragment", limits->largest_fragment, limits->smallest_fragment);
  if (channel.send_directly == nullptr) return;
  require("smallest_direct", limits->smallest_direct, 1);
  require("largest_direct", limits->largest_direct, 1);
}

void start_component(const Component& component, const tessera_btl_host& host) {
  if (std::find(state().asked.begin(), state().asked.end(), component.name) != state().asked.end()) return;
  state().asked.push_back(component.name);
  // A plugin built against an earlier header has a shorter table.
  const auto& given = component.interface<tessera_btl>();
  Transport transport{component.name, component.priority};
  std::memcpy(&transport.table, &given, std::min<std::size_t>(given.size, sizeof given));
  check_table(transport);

  const auto drives_card = [](const Transport& one) { return (one.table.flags & TESSERA_BTL_RDMA) != 0; };
  if (drives_card(transport) && !framework.requested(component.name) &&
      std::any_of(state().transports.begin(), state().transports.end(), drives_card))
    return explain::lost("btl", component.name, "another btl drives the RDMA card");

  if (state().job->tolerates_faults() != 0 && transport.table.forget == nullptr && drives_card(transport) &&
      !framework.requested(component.name))
    return explain::lost("btl", component.name, "it cannot outlive a peer, as fault tolerance needs");

  const int outcome = transport.table.start(&host);
  if (outcome == MPI_ERR_NO_MEM)
    fail(MPI_ERR_NO_MEM, "btl {} has not enough memory to start", component.name);
  if (outcome != MPI_SUCCESS) {
    if (framework.requested(component.name) && (transport.table.flags & TESSERA_BTL_SHARES_MEMORY) == 0)
      state().refusal = fmt::format("btl {} was asked for, but cannot start: {}", component.name,
                                    explain::notes_of("btl", component.name));
    return explain::lost("btl", component.name, "declined");
  }
  std::list<Transport>& transports = state().transports;
  const auto is_weaker = [&](const Transport& other) { return other.priority < component.priority; };
  transports.insert(std::find_if(transports.begin(), transports.end(), is_weaker), transport);
  state().pollers.push_back(transport.table.progress);
  if (transport.table.flush != nullptr) state().flushers.push_back(transport.table.flush);
  detail::pollers = state().pollers;
  detail::flushers = state().flushers;
}

bool reaches_all_others() {
  const auto size = static_cast<tessera_process>(state().job->job_size());
  for (tessera_process peer = 0; peer < size; ++peer)
    if (peer != state().job->self() && transport_to(peer) == nullptr) return false;
  return true;
}

bool rings_doorbells(const Transport& transport) { return (transport.table.flags & TESSERA_BTL_WAKES) != 0; }

int prepare_to_sleep(int* descriptors) {
  int count = 0;
  for (const Transport& transport : state().transports) {
    if (transport.table.prepare_to_sleep == nullptr) continue;
    if (count == most_descriptors) return -1;
    const int descriptor = transport.table.prepare_to_sleep();
    if (descriptor < 0 && descriptor != TESSERA_BTL_NO_DESCRIPTOR) return -1;
    descriptors[count++] = descriptor;
  }
  return count;
}

void start_components(bool remote_peers) {
  for (const Component& component : framework.open(*state().services, remote_peers))
    start_component(component, *state().host);
  const auto has_descriptor = [](const Transport& transport) {
    return transport.table.prepare_to_sleep != nullptr;
  };
  if (std::any_of(state().transports.begin(), state().transports.end(), has_descriptor))
    wait_on_descriptors(prepare_to_sleep);
}

}  // namespace

void start(const tessera_services& services, const tessera_btl_host& host) {
  if (state().started) return;
  state().services = &services;
  state().job = services.job;
  state().host = &host;
  start_components(false);
  if (!reaches_all_others()) start_components(true);
  state().started = true;
}

void prepare_for_remote_jobs() {
  if (std::exchange(state().is_prepared_for_remote_jobs, true)) return;
  for (const Component& component : framework.components())
    if (takes_remote_jobs(component.interface<tessera_btl>()) &&
        std::ranges::count(state().transports, component.name, &Transport::name) == 0)
      std::erase(state().asked, component.name);
  start_components(false);
}

bool offers_shared_memory() {
  return std::ranges::any_of(state().transports, [](const Transport& transport) {
    return takes_remote_jobs(transport.table) && (transport.table.flags & TESSERA_BTL_SHARES_MEMORY) != 0;
  });
}

void reach_further() {
  if (std::exchange(state().reaches_further, true)) return;
  for (const Transport& transport : state().transports)
    if (transport.table.reach_further != nullptr) transport.table.reach_further();
  start_components(true);
}

void forget(tessera_process peer) {
  for (const Transport& transport : state().transports)
    if (transport.table.forget != nullptr) transport.table.forget(peer);
}

void require_reachable(tessera_process peer) {
  if (transport_to(peer) == nullptr) reject_unreachable(peer);
}

Channel connect(tessera_process peer) {
  std::string refusing;
  for (Transport& transport : state().transports) {
    if (!reaches(transport, peer)) continue;
    Channel channel = channel_of(transport);
    const int outcome = transport.table.connect(peer, &channel.endpoint);
    if (outcome == MPI_ERR_UNSUPPORTED_OPERATION) {
      refusing += fmt::format("btl {} ({}); ", transport.name, explain::notes_of("btl", transport.name));
      continue;
    }
    if (outcome != MPI_SUCCESS)
      fail(outcome, "btl {} cannot connect to rank {}{}", transport.name, static_cast<std::uint32_t>(peer),
           outcome == MPI_ERR_NO_MEM ? ": out of memory" : "");
    check_limits(channel);
    if (!std::exchange(transport.used, true)) explain::used("btl", transport.name);
    return channel;
  }
  if (refusing.empty()) reject_unreachable(peer);
  fail(MPI_ERR_OTHER, "rank {} on {} cannot be reached by {}give all ranks the same parameter \"btl\"",
       static_cast<std::uint32_t>(peer), state().job->host_name(peer), refusing);
}

Channel one_sided_transport() {
  for (const Transport& transport : state().transports)
    if (transport.table.expose != nullptr) return channel_of(transport);
  return {};
}

bool shares_memory_with(tessera_process peer) {
  if (peer == state().job->self()) return true;
  const Transport* transport = transport_to(peer);
  return transport != nullptr && (transport->table.flags & TESSERA_BTL_SHARES_MEMORY) != 0;
}

bool all_wake_sleepers() {
  return std::all_of(state().transports.begin(), state().transports.end(), [](const Transport& transport) {
    return rings_doorbells(transport) || transport.table.prepare_to_sleep != nullptr;
  });
}

TrafficCount count_traffic() {
  TrafficCount total;
  for (const Transport& transport : state().transports) {
    if (rings_doorbells(transport)) continue;
    TrafficCount own;
    total.certain &= transport.table.count_traffic != nullptr &&
                     transport.table.count_traffic(&own.sent, &own.received) != 0;
    total.sent += own.sent;
    total.received += own.received;
  }
  return total;
}

bool settle() {
  bool settled = true;
  for (const Transport& transport : state().transports)
    if (transport.table.settle != nullptr) settled &= transport.table.settle() != 0;
  return settled;
}

}  // namespace tessera::btl
