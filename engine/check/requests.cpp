#include "engine/check/requests.hpp"

#include "core/base/immortal.hpp"
#include "engine/check/open_calls.hpp"
#include "engine/check/sends.hpp"
#include "engine/messaging/worker.hpp"
#include "engine/p2p/generalized.hpp"

namespace tessera::check {
namespace {

struct Tracked {
  Ref<Request> request;  // Null in an entry that is not in use.
  const Caller* caller = nullptr;
  std::vector<NamedBuffer> buffers{};  // Of a persistent request, for each start.
  std::function<void()> before_start{};
  Uses uses{};
};

std::vector<Tracked>& tracked() {
  static Immortal<std::vector<Tracked>> by_id;
  return *by_id;
}

Tracked& track(Request& request, const Caller* caller) {
  if (request.id() >= tracked().size()) tracked().resize(Pool<Request>::capacity());
  Tracked& entry = tracked()[request.id()];
  entry.request = request;
  entry.caller = caller;
  return entry;
}

// An entry keeps its request alive, so it is still found by a handle that the program has given up.
Tracked* find_tracked(MPI_Request handle) {
  const Request* request = find_object<Request>(handle);
  if (request == nullptr || request->id() >= tracked().size()) return nullptr;
  Tracked& entry = tracked()[request->id()];
  return entry.request ? &entry : nullptr;
}

// The request goes last, since its destructor may run a callback of the program's, which may call MPI.
void forget(Tracked& entry) {
  const Ref<Request> request = std::move(entry.request);
  entry.uses.clear();
  entry.buffers.clear();
  entry.before_start = nullptr;
}

// Notes those of the handles that are tracked, for the end of the call. Returns whether there are any.
bool note_requests(std::span<const MPI_Request> handles) {
  OpenCall& call = open_call();
  for (const MPI_Request& handle : handles)
    if (find_tracked(handle) != nullptr) call.requests.emplace_back(&handle, handle);
  return !call.requests.empty();
}

// Sends that finish at once have one request for all.
bool is_shared(const Request& request) {
  bool found = false;
  for_each_worker([&](const Worker& worker) { found |= worker.completed_request().get() == &request; });
  return found;
}

// Whether nothing writes to its buffers while no MPI call runs. A card may write a long message at any time,
// and another thread the data of a file.
bool is_quiet(const Request& request, Count bytes) {
  constexpr Count always_in_one_packet = 128;
  if (request.is_complete() || request.stage == Request::Stage::posted) return true;
  return bytes <= always_in_one_packet && request.communicator && request.communicator->stands_for == nullptr;
}

void watch(Tracked& entry) {
  for (const std::unique_ptr<Use>& use : entry.uses)
    use->watch([&request = *entry.request, bytes = use->named().buffer.bytes()] {
      return is_quiet(request, bytes);
    });
}

void finish(Tracked& entry, const Caller& ender) {
  for (const std::unique_ptr<Use>& use : entry.uses) use->finish(ender);
  entry.uses.clear();
}

}  // namespace

void makes(MPI_Request* place, const char*) {
  if (!is_thorough()) return;
  open_call().endings.emplace_back([place](OpenCall& call) {
    Request* request = call.has_failed ? nullptr : find_object<Request>(*place);
    if (request == nullptr || is_shared(*request) || is_generalized(*request)) return;
    if (request->is_persistent()) note_handle(*place, "persistent request");
    Tracked& entry = track(*request, call.caller);
    entry.buffers.swap(call.buffers);
    entry.before_start.swap(call.before_start);
    entry.uses.swap(call.uses);
    watch(entry);
  });
}

// The program cannot learn when a freed request ends, so nothing more is known of its buffers.
void may_free(MPI_Request* place) {
  if (!is_thorough() || find_tracked(*place) == nullptr) return;
  open_call().endings.emplace_back([place, before = *place](const OpenCall&) {
    Tracked* entry = find_tracked(before);
    if (*place == before || entry == nullptr) return;
    forget_handle(before);
    stop_holding(*entry->request);
    forget(*entry);
  });
}

void replaces(MPI_Request before, MPI_Request now) {
  Tracked* found = find_tracked(before);
  if (found == nullptr) return;
  const Tracked old = std::exchange(*found, {});
  move_handle(before, now);
  track(*find_object<Request>(now), old.caller).before_start = old.before_start;
}

void may_complete(std::span<MPI_Request> handles) {
  if (!is_thorough() || !note_requests(handles)) return;
  open_call().endings.emplace_back([](const OpenCall& call) {
    for (const auto& [place, before] : call.requests) {
      Tracked* entry = find_tracked(before);
      const bool is_gone = *place != before;
      if (entry == nullptr || (!is_gone && entry->request->active)) continue;
      finish(*entry, *call.caller);
      if (is_gone) forget(*entry);
    }
  });
}

void inspects(std::span<MPI_Request> handles) {
  if (!is_thorough() || !note_requests(handles)) return;
  open_call().endings.emplace_back([](const OpenCall& call) {
    for (const auto& [place, handle] : call.requests)
      if (Tracked* entry = find_tracked(handle); entry != nullptr && entry->request->is_complete())
        finish(*entry, *call.caller);
  });
}

void start_request(Request& request) {
  Tracked* entry = find_tracked(handle_of(request));
  if (entry == nullptr || !request.is_persistent() || request.active) return start_persistent(request);
  if (open_call().is_checked_in_full)
    for (const NamedBuffer& buffer : entry->buffers) entry->uses.push_back(std::make_unique<Use>(buffer));
  watch(*entry);
  if (entry->before_start) entry->before_start();
  start_persistent(request);
}

const Caller* maker_of(const Request& request) {
  const Tracked* entry = find_tracked(handle_of(request));
  return entry != nullptr ? entry->caller : nullptr;
}

std::string origin_of(const Request& request) {
  const Caller* maker = maker_of(request);
  return maker != nullptr ? ", from " + maker->describe() + ',' : "";
}

}  // namespace tessera::check
