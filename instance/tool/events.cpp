#include "instance/tool/events.hpp"

#include <atomic>
#include <deque>
#include <optional>
#include <tessera/hook.hpp>

#include "core/base/immortal.hpp"
#include "instance/tool/watcher.hpp"

namespace tessera::tool {
namespace {

constexpr std::size_t most_queued = 65536;

// An event for one registration or, with no event, the end of that registration.
struct Delivery {
  std::shared_ptr<Registration> registration;
  std::optional<Event> event;
  Callback<MPI_T_event_free_cb_function> on_free{};

  // As they were when the delivery left the queue.
  Callback<MPI_T_event_cb_function> on_event{};
  MPI_T_event_dropped_cb_function* on_dropped = nullptr;
  MPI_Count dropped = 0;
};

struct State {
  Handles<Registration, MPI_T_event_registration> registrations;
  std::deque<Delivery> queue;
  std::optional<Delivery> current;
};

State& state() {
  static Immortal<State> instance;
  return *instance;
}

constinit std::atomic<bool> any_queued{false};

void enqueue(Delivery delivery) {
  state().queue.push_back(std::move(delivery));
  any_queued = true;
}

// Null if there is none, or if a callback is running: that callback's caller then delivers the rest.
Delivery* next_delivery(bool had_one) {
  const Locked locked;
  auto& [registrations, queue, current] = state();
  if (current && !had_one) return nullptr;
  current.reset();
  any_queued = !queue.empty();
  if (queue.empty()) return nullptr;
  current = std::move(queue.front());
  queue.pop_front();

  Registration& registration = *current->registration;
  // The least demanding level comes first.
  if (!registration.callbacks.empty()) current->on_event = registration.callbacks.begin()->second;
  current->on_dropped = registration.on_dropped;
  current->dropped = std::exchange(registration.dropped, 0);
  return &*current;
}

void carry_out(Delivery& delivery) {
  constexpr MPI_T_cb_safety safety = MPI_T_CB_REQUIRE_NONE;
  auto* const handle = reinterpret_cast<MPI_T_event_registration>(delivery.registration.get());
  if (delivery.dropped > 0 && delivery.on_dropped != nullptr)
    delivery.on_dropped(delivery.dropped, handle, 0, safety, delivery.on_event.context);
  if (delivery.event && delivery.on_event.function != nullptr)
    delivery.on_event.function(reinterpret_cast<MPI_T_event_instance>(&delivery), handle, safety,
                               delivery.on_event.context);
  if (delivery.on_free.function != nullptr)
    delivery.on_free.function(handle, safety, delivery.on_free.context);
}

}  // namespace

std::span<const EventType> event_types() {
  static Immortal<std::vector<EventType>> types(std::vector<EventType>{
      {{"mpi_unexpected_message", "A message came before its receive. Elements: source, tag, bytes"}, 3},
      {{"mpi_connection", "The first message to or from a process. Element: its rank in the job"}, 1}});
  return *types;
}

MPI_Count event_clock() { return plugin::now(); }

std::span<const MPI_Count> Event::elements() const {
  return std::span{values}.first(event_types()[static_cast<std::size_t>(kind)].elements);
}

const Event& event_behind(MPI_T_event_instance handle) {
  const std::optional<Delivery>& current = state().current;
  if (!current || !current->event || reinterpret_cast<const Delivery*>(handle) != &*current)
    refuse(MPI_T_ERR_INVALID_HANDLE);
  return *current->event;
}

MPI_T_event_registration register_for(int event_index) {
  entry_at(event_types(), event_index);
  start_watching();
  return state().registrations.add({static_cast<EventKind>(event_index)});
}

Registration& registration_behind(MPI_T_event_registration handle) { return *state().registrations[handle]; }

void set_callback(Registration& registration, MPI_T_cb_safety safety,
                  Callback<MPI_T_event_cb_function> callback) {
  if (callback.function != nullptr) {
    registration.callbacks[safety] = callback;
  } else {
    registration.callbacks.erase(safety);
  }
}

void free_registration(MPI_T_event_registration handle, Callback<MPI_T_event_free_cb_function> on_free) {
  enqueue({state().registrations[handle], std::nullopt, on_free});
  state().registrations.remove(handle);
}

void forget_registrations() {
  state().registrations.clear();
  std::erase_if(state().queue, [](const Delivery& delivery) { return delivery.event.has_value(); });
}

void raise_event(EventKind kind, const EventValues& values) noexcept {
  for (const auto& [handle, registration] : state().registrations) {
    if (registration->kind != kind || registration->callbacks.empty()) continue;
    if (state().queue.size() >= most_queued) {
      ++registration->dropped;
      continue;
    }
    try {
      enqueue({registration, Event{kind, event_clock(), values}});
    } catch (const std::bad_alloc&) {
      ++registration->dropped;
    }
  }
}

void deliver_events() noexcept {
  if (!any_queued) return;
  for (Delivery* delivery = next_delivery(false); delivery != nullptr; delivery = next_delivery(true))
    carry_out(*delivery);
}

}  // namespace tessera::tool
