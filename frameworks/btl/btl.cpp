#include "frameworks/btl/btl.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/explain.hpp"
#include "core/framework.hpp"
#include "core/immortal.hpp"

namespace tessera::btl {
namespace {

constexpr Framework framework{"btl", TESSERA_BTL_VERSION};

struct Transport {
  std::string_view name;
  const tessera_btl* table;
  bool used = false;
};

struct State {
  const tessera_job_services* job = nullptr;
  std::vector<Transport> transports;  // By descending priority.
  std::vector<decltype(tessera_btl::progress)> pollers;
};

State& state() {
  static Immortal<State> instance;
  return *instance;
}

Transport* transport_to(tessera_process peer) {
  for (Transport& transport : state().transports)
    if (transport.table->reaches(peer) != 0) return &transport;
  return nullptr;
}

bool on_this_host(tessera_process peer) { return state().job->doorbell(peer) != nullptr; }

[[noreturn]] void reject_unreachable(tessera_process peer) {
  std::string running;
  for (const Transport& transport : state().transports) running.append(" ").append(transport.name);
  const bool is_self = peer == state().job->self();
  const char* whom = is_self              ? "a rank with itself"
                     : on_this_host(peer) ? "the ranks of this host"
                                          : "the hosts of this job";
  const char* needed = is_self ? "self" : on_this_host(peer) ? "sm" : "a network's";
  fail(MPI_ERR_OTHER,
       "no btl connects {} (running:{}). Allow the component {} in the parameter \"btl\", and check that "
       "tessera_info lists it",
       whom, running.empty() ? " none" : running, needed);
}

}  // namespace

void start(const tessera_services& services, tessera_btl_deliver* deliver) {
  if (state().job != nullptr) return;
  const bool spans_hosts = services.job->local_size() < services.job->job_size();
  const std::vector<Component>& components = framework.open(services, spans_hosts);
  state().job = services.job;
  for (const Component& component : components) {
    const auto& table = component.interface<tessera_btl>();
    const int outcome = table.start(deliver);
    if (outcome == MPI_ERR_NO_MEM)
      fail(MPI_ERR_NO_MEM, "btl {} has not enough memory to start", component.name);
    if (outcome != MPI_SUCCESS) {
      explain::lost("btl", component.name, "declined");
      continue;
    }
    state().transports.push_back({component.name, &table});
    state().pollers.push_back(table.progress);
    detail::pollers = state().pollers;
  }
}

void require_reachable(tessera_process peer) {
  if (transport_to(peer) == nullptr) reject_unreachable(peer);
}

Channel connect(tessera_process peer) {
  Transport* transport = transport_to(peer);
  if (transport == nullptr) reject_unreachable(peer);
  Channel channel{.reserve = transport->table->reserve,
                  .commit = transport->table->commit,
                  .fill = transport->table->fill};
  if (const int error = transport->table->connect(peer, &channel.endpoint); error != MPI_SUCCESS)
    fail(error, "btl {} cannot connect to rank {}{}", transport->name, static_cast<std::uint32_t>(peer),
         error == MPI_ERR_NO_MEM ? ": out of memory" : "");
  if (!std::exchange(transport->used, true)) explain::used("btl", transport->name);
  return channel;
}

bool shares_memory_with(tessera_process peer) {
  if (peer == state().job->self()) return true;
  const Transport* transport = transport_to(peer);
  return transport != nullptr && (transport->table->flags & TESSERA_BTL_SHARES_MEMORY) != 0;
}

bool all_wake_sleepers() {
  return std::all_of(state().transports.begin(), state().transports.end(), [](const Transport& transport) {
    return (transport.table->flags & TESSERA_BTL_WAKES) != 0;
  });
}

}  // namespace tessera::btl
