#include "engine/p2p/completion.hpp"

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

#include "core/base/immortal.hpp"
#include "engine/messaging/cancel.hpp"
#include "engine/p2p/generalized.hpp"

namespace tessera {
namespace {

// Null for null and inactive requests, which completion skips.
Request* active_request(MPI_Request handle) {
  auto* request = reinterpret_cast<Request*>(handle);
  return handle != MPI_REQUEST_NULL && request->active ? request : nullptr;
}

bool is_pending(MPI_Request handle) {
  return handle != MPI_REQUEST_NULL && !reinterpret_cast<Request*>(handle)->is_complete();
}

bool is_ready(MPI_Request handle) {
  const Request* request = active_request(handle);
  return request != nullptr && request->is_complete();
}

// The outcome of a generalized request comes from the user's query function.
void settle_outcome(Request& request, Effect effect) {
  if (!is_generalized(request)) [[likely]]
    return;
  query_generalized(request);
  if (effect == Effect::retire) free_generalized(request);
}

[[gnu::always_inline]] inline void retire(MPI_Request& handle, Request& request, Effect effect) {
  if (effect == Effect::inspect) return;
  if (request.is_persistent()) {
    request.active = false;
  } else {
    handle = MPI_REQUEST_NULL;
    Ref<Request>::adopt(&request);
  }
}

void conclude(MPI_Request& handle, Request& request, MPI_Status* status, Effect effect) {
  settle_outcome(request, effect);
  report(request.outcome, status);
  if (request.outcome.error == MPI_SUCCESS) [[likely]]
    return retire(handle, request, effect);
  const Ref<Request> failed{request};
  retire(handle, request, effect);
  raise_failure(request, request.outcome.error);
}

// Concludes several requests. If one of them has failed, each status gets its request's error. So all
// are examined before any is added.
class Conclusion {
 public:
  Conclusion(MPI_Status* statuses, Effect effect) : status_{statuses}, effect_{effect} {}

  void examine(MPI_Request handle) {
    Request* request = active_request(handle);
    if (request == nullptr) return;
    settle_outcome(*request, effect_);
    if (request->outcome.error != MPI_SUCCESS && !first_failure_) first_failure_ = *request;
  }

  void add(MPI_Request& handle) {
    MPI_Status* status = status_ == MPI_STATUSES_IGNORE ? MPI_STATUS_IGNORE : status_++;
    Request* request = active_request(handle);
    if (request == nullptr) return report_empty(status);
    report(request->outcome, status);
    if (first_failure_ && status != MPI_STATUS_IGNORE) status->MPI_ERROR = request->outcome.error;
    retire(handle, *request, effect_);
  }

  void raise_if_failed() const {
    if (first_failure_) raise_failure(*first_failure_, MPI_ERR_IN_STATUS);
  }

 private:
  MPI_Status* status_;
  Effect effect_;
  Ref<Request> first_failure_;
};

std::string describe_pending(std::span<MPI_Request> handles) {
  constexpr int most_listed = 16;
  std::string text;
  int count = 0;
  for (MPI_Request handle : handles)
    if (is_pending(handle) && ++count <= most_listed)
      text += (count > 1 ? "\nand " : "") + describe(*active_request(handle));
  return count > most_listed ? fmt::format("{}\nand {} more requests", text, count - most_listed) : text;
}

// A receive from any source that a death interrupts stays pending, for the user to wait for again.
bool is_interrupted(MPI_Request handle) {
  return is_pending(handle) && tessera::is_interrupted(*active_request(handle));
}

[[noreturn, gnu::cold]] void raise_interruption(MPI_Request handle, int error_class) {
  throw CommunicatorError{
      active_request(handle)->communicator, error_class,
      "a process that might have sent the message has died; the request is still pending, and "
      "can be waited for after MPIX_Comm_ack_failed"};
}

// Returns whether `done` holds in the end. `interrupt` is given the index of an interrupted request, and
// throws.
template <class Done, class Interrupt>
bool pursue(Done done, std::span<MPI_Request> handles, WaitMode mode, Interrupt interrupt) {
  flush_transports();
  const auto is_over = [&] {
    if (done()) return true;
    if (main_worker().failures.any_deaths()) [[unlikely]] {
      const auto interrupted = std::find_if(handles.begin(), handles.end(), is_interrupted);
      if (interrupted != handles.end()) interrupt(static_cast<int>(interrupted - handles.begin()));
    }
    return false;
  };
  const auto describe = [&] { return describe_pending(handles); };
  if (mode == WaitMode::test) return test(is_over, describe);
  wait_until(is_over, describe);
  return true;
}

[[noreturn, gnu::cold]] void interrupt_all(std::span<MPI_Request> handles, int place, MPI_Status* statuses,
                                           Effect effect) {
  for (std::size_t index = 0; index < handles.size(); ++index) {
    MPI_Status status{};
    report_empty(&status);
    if (is_pending(handles[index])) {
      status.MPI_ERROR = is_interrupted(handles[index]) ? MPIX_ERR_PROC_FAILED_PENDING : MPI_ERR_PENDING;
    } else if (Request* request = active_request(handles[index])) {
      settle_outcome(*request, effect);
      report(request->outcome, &status);
      status.MPI_ERROR = request->outcome.error;
      retire(handles[index], *request, effect);
    }
    if (statuses != MPI_STATUSES_IGNORE) statuses[index] = status;
  }
  raise_interruption(handles[place], MPI_ERR_IN_STATUS);
}

// A call reads all of its handles. If it then moved only the frames that one poll of the transports finds, a
// loop of calls on a long array would be quadratic. So while messages are moving, it keeps polling for longer
// than the reading takes. Its polls then also overlap with those of a peer that is in such a loop.
template <class Done>
void poll_for_long_array(std::span<MPI_Request> handles, Done done) {
  constexpr std::size_t long_array = 8192;
  constexpr int readings = 4;
  if (handles.size() < long_array || !progress()) [[likely]]
    return;
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  if (std::ranges::count_if(handles, is_pending) == 0) return;
  const Clock::time_point end = start + (1 + readings) * (Clock::now() - start);
  while (!test(done) && Clock::now() < end) library_lock::give_way();
}

// The predicate remembers the first pending request, so that repeated calls take one pass in all.
auto none_pending_in(std::span<MPI_Request> handles) {
  return [pending = handles.begin(), end = handles.end()]() mutable {
    while (pending != end && !is_pending(*pending)) ++pending;
    return pending == end;
  };
}

bool any_active(std::span<MPI_Request> handles) {
  return std::any_of(handles.begin(), handles.end(),
                     [](MPI_Request handle) { return active_request(handle) != nullptr; });
}

std::vector<Ref<Request>>& disowned() {
  static Immortal<std::vector<Ref<Request>>> requests;
  return *requests;
}

}  // namespace

bool complete_one(MPI_Request& handle, MPI_Status* status, WaitMode mode, Effect effect) {
  Request* request = active_request(handle);
  if (request == nullptr) {
    progress_now_and_then();
    report_empty(status);
    return true;
  }
  const auto interrupt = [&](int) { raise_interruption(handle, MPIX_ERR_PROC_FAILED_PENDING); };
  if (!pursue([&] { return request->is_complete(); }, {&handle, 1}, mode, interrupt)) return false;
  conclude(handle, *request, status, effect);
  return true;
}

bool complete_any(std::span<MPI_Request> handles, int& index, MPI_Status* status, WaitMode mode,
                  Effect effect) {
  index = MPI_UNDEFINED;
  auto first_active = handles.begin();
  while (first_active != handles.end() && active_request(*first_active) == nullptr) ++first_active;
  if (first_active == handles.end()) {
    progress_now_and_then();
    report_empty(status);
    return true;
  }
  // Programs call MPI_Testany in their innermost loops, where std::find_if's unrolling costs more than it
  // saves.
  auto ready = handles.end();
  const auto find_ready = [&] {
    for (ready = first_active; ready != handles.end(); ++ready)
      if (is_ready(*ready)) return true;
    return false;
  };
  const auto interrupt = [&](int place) {
    raise_interruption(handles[index = place], MPIX_ERR_PROC_FAILED_PENDING);
  };
  if (!pursue(find_ready, handles, mode, interrupt)) return false;
  index = static_cast<int>(ready - handles.begin());
  conclude(*ready, *active_request(*ready), status, effect);
  return true;
}

bool complete_all(std::span<MPI_Request> handles, MPI_Status* statuses, WaitMode mode, Effect effect) {
  auto none_pending = none_pending_in(handles);
  if (mode == WaitMode::test) poll_for_long_array(handles, std::ref(none_pending));
  const auto interrupt = [&](int place) { interrupt_all(handles, place, statuses, effect); };
  if (!pursue(std::ref(none_pending), handles, mode, interrupt)) return false;
  Conclusion conclusion{statuses, effect};
  for (MPI_Request handle : handles) conclusion.examine(handle);
  for (MPI_Request& handle : handles) conclusion.add(handle);
  conclusion.raise_if_failed();
  return true;
}

void complete_some(std::span<MPI_Request> handles, int* indices, MPI_Status* statuses, WaitMode mode,
                   Effect effect, int& completed) {
  completed = any_active(handles) ? 0 : MPI_UNDEFINED;
  if (completed == MPI_UNDEFINED) return progress_now_and_then();
  progress();  // Even if some are ready, so that a server's busy clients cannot starve the others.
  auto none_pending = none_pending_in(handles);
  poll_for_long_array(handles, std::ref(none_pending));
  const auto interrupt = [&](int place) {
    indices[completed++] = place;
    if (statuses != MPI_STATUSES_IGNORE) statuses->MPI_ERROR = MPIX_ERR_PROC_FAILED_PENDING;
    raise_interruption(handles[place], MPI_ERR_IN_STATUS);
  };
  if (!pursue([&] { return std::any_of(handles.begin(), handles.end(), is_ready); }, handles, mode,
              interrupt))
    return;
  Conclusion conclusion{statuses, effect};
  for (std::size_t index = 0; index < handles.size(); ++index) {
    if (!is_ready(handles[index])) continue;
    indices[completed++] = static_cast<int>(index);
    conclusion.examine(handles[index]);
  }
  for (const int index : std::span{indices, indices + completed}) conclusion.add(handles[index]);
  conclusion.raise_if_failed();
}

void cancel(Request& request) {
  if (request.stage != Request::Stage::none) return cancel_transfer(request);
  if (is_generalized(request) || (request.activity && !request.is_complete()))
    request.activity->cancel(request);
}

void disown(Ref<Request> request) {
  flush_transports();
  if (is_generalized(*request)) return disown_generalized(*request);
  if (request->stage < Request::Stage::queued) return;
  std::vector<Ref<Request>>& requests = disowned();
  if (requests.size() == requests.capacity()) {
    std::erase_if(requests, [](const Ref<Request>& old) { return old->is_complete(); });
    requests.reserve(2 * requests.size());
  }
  requests.push_back(std::move(request));
}

void finish_disowned(std::uint32_t session) {
  for (const Ref<Request>& request : std::vector{disowned()})
    if (request->communicator->session() == session) await(*request);
  std::erase_if(disowned(), [](const Ref<Request>& request) { return request->is_complete(); });
}

}  // namespace tessera
