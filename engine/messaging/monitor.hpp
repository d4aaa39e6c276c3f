// Lets MPI_T and the hooks watch the messages. While neither does, each place that reports one costs one
// test.
#pragma once

#include <atomic>

#include "engine/messaging/protocol/envelope.hpp"
#include "engine/objects/group/group.hpp"

namespace tessera {

class Message;
struct Peer;

// It is called in the midst of a transport's work, so it must neither communicate nor call the user.
class Monitor {
 public:
  virtual void sent(const Peer& to, Envelope envelope, Count bytes) noexcept = 0;
  virtual void arrived(const Peer& from, Envelope envelope, Count bytes) noexcept = 0;
  virtual void kept_unexpected(const Message& message) noexcept = 0;
  virtual void connected(Process process) noexcept = 0;

 protected:
  ~Monitor() = default;
};

enum class MonitorSlot { tool_interface, hooks };

// Null empties the slot. The caller holds the library's lock.
void set_monitor(MonitorSlot slot, Monitor* monitor);

// Passes each event on to the slots, and is null while both are empty.
inline constinit std::atomic<Monitor*> active_monitor{nullptr};

inline bool is_monitored() { return active_monitor.load(std::memory_order_relaxed) != nullptr; }

template <class Event, class... Arguments>
[[gnu::always_inline]] inline void tell_monitor(Event event, const Arguments&... arguments) {
  // Monitors are constant-initialised, so the pointer publishes nothing.
  if (Monitor* monitor = active_monitor.load(std::memory_order_relaxed)) [[unlikely]]
    (monitor->*event)(arguments...);
}

}  // namespace tessera
