#include "engine/messaging/monitor.hpp"

namespace tessera {
namespace {

class AllMonitors final : public Monitor {
 public:
  void sent(const Peer& to, Envelope envelope, Count bytes) noexcept override {
    tell(&Monitor::sent, to, envelope, bytes);
  }
  void arrived(const Peer& from, Envelope envelope, Count bytes) noexcept override {
    tell(&Monitor::arrived, from, envelope, bytes);
  }
  void kept_unexpected(const Message& message) noexcept override { tell(&Monitor::kept_unexpected, message); }
  void connected(Process process) noexcept override { tell(&Monitor::connected, process); }

  std::atomic<Monitor*> slots[2]{};

 private:
  void tell(auto event, const auto&... arguments) {
    for (Monitor* monitor : slots)
      if (monitor != nullptr) (monitor->*event)(arguments...);
  }
};

constinit AllMonitors all;

}  // namespace

void set_monitor(MonitorSlot slot, Monitor* monitor) {
  all.slots[static_cast<int>(slot)] = monitor;
  active_monitor = all.slots[0] != nullptr || all.slots[1] != nullptr ? &all : nullptr;
}

}  // namespace tessera
