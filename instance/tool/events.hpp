// Events. They happen deep inside transports, so they are queued with their times, and their callbacks run
// one at a time when an MPI call returns. A callback may therefore do anything.
#pragma once

#include <array>

#include "instance/tool/support.hpp"

namespace tessera::tool {

enum class EventKind { unexpected_message, connection };

struct EventType : Described {
  int elements;  // Each is an MPI_Count.
};

// In the order of EventKind.
std::span<const EventType> event_types();

// The one source of events.
MPI_Count event_clock();
inline constexpr MPI_Count event_ticks_per_second = 1'000'000'000;

using EventValues = std::array<MPI_Count, 3>;

struct Event {
  EventKind kind;
  MPI_Count time;
  EventValues values;

  std::span<const MPI_Count> elements() const;
};

// Only the event of the callback that is running has a valid handle.
const Event& event_behind(MPI_T_event_instance handle);

template <class Function>
struct Callback {
  Function* function = nullptr;
  void* context = nullptr;
};

struct Registration {
  EventKind kind;
  std::map<MPI_T_cb_safety, Callback<MPI_T_event_cb_function>> callbacks{};
  MPI_T_event_dropped_cb_function* on_dropped = nullptr;
  MPI_Count dropped = 0;
};

MPI_T_event_registration register_for(int event_index);
Registration& registration_behind(MPI_T_event_registration handle);

// A null function removes the callback.
void set_callback(Registration& registration, MPI_T_cb_safety safety,
                  Callback<MPI_T_event_cb_function> callback);

// `on_free` follows the callbacks of all events that have happened.
void free_registration(MPI_T_event_registration handle, Callback<MPI_T_event_free_cb_function> on_free);
void forget_registrations();

void raise_event(EventKind kind, const EventValues& values) noexcept;

// Call without the lock.
void deliver_events() noexcept;

}  // namespace tessera::tool
