#include "instance/tool/watcher.hpp"

#include <mutex>

#include "core/base/immortal.hpp"
#include "core/mca/catalogue.hpp"
#include "engine/messaging/matching/message.hpp"
#include "engine/messaging/monitor.hpp"
#include "engine/messaging/peer.hpp"
#include "instance/call_mode.hpp"
#include "instance/tool/events.hpp"
#include "instance/tool/performance_variables.hpp"

namespace tessera::tool {
namespace {

using Tallies = std::map<std::string, TransportTally, std::less<>>;

// Every transport has its entry from the start, so that counting never allocates.
Tallies blank_tallies() {
  Tallies tallies;
  for (const std::string& name : mca::catalogue().component_names("btl")) tallies[name];
  return tallies;
}

Tallies& tallies() {
  static Immortal<Tallies> by_transport(blank_tallies());
  return *by_transport;
}

class Watcher final : public Monitor {
 public:
  void sent(const Peer& to, Envelope, Count bytes) noexcept override {
    const std::lock_guard guard{mutex};
    TransportTally& tally = tallies().find(to.channel.name)->second;
    ++tally.messages_sent;
    tally.bytes_sent += bytes;
  }

  void arrived(Peer& from, Envelope, Count bytes, const Request*) noexcept override {
    const std::lock_guard guard{mutex};
    TransportTally& tally = tallies().find(from.channel.name)->second;
    ++tally.messages_received;
    tally.bytes_received += bytes;
  }

  void kept_unexpected(const Message& message) noexcept override {
    const std::lock_guard guard{mutex};
    ++unexpected;
    raise_watermarks();
    if (traffic_of(message.envelope.context) == Traffic::user)
      raise_event(EventKind::unexpected_message,
                  {message.envelope.source, to_int(message.envelope.tag), message.bytes});
  }

  void connected(Process process) noexcept override {
    const std::lock_guard guard{mutex};
    ++connections;
    raise_event(EventKind::connection, {static_cast<MPI_Count>(process)});
  }

  std::mutex mutex;  // Narrow calls that began before the watching may still be under way.
  std::uint64_t unexpected = 0;
  std::uint64_t connections = 0;
};

constinit Watcher watcher;

}  // namespace

void start_watching() {
  tallies();
  add_call_mode(CallMode::counted);
  set_monitor(MonitorSlot::tool_interface, &watcher);
}

void stop_watching() {
  set_monitor(MonitorSlot::tool_interface, nullptr);
  remove_call_mode(CallMode::counted);
}

const TransportTally& tally_of(std::string_view transport) { return tallies().find(transport)->second; }
std::uint64_t unexpected_arrivals() { return watcher.unexpected; }
std::uint64_t connections_made() { return watcher.connections; }

}  // namespace tessera::tool
