// Drives everything that is under way. Every wait in the library is a `wait_until`.
#pragma once

#include <string>

#include "core/sync/lock.hpp"
#include "core/sync/wait.hpp"
#include "engine/messaging/describe.hpp"
#include "engine/messaging/stall.hpp"
#include "engine/messaging/worker.hpp"

namespace tessera {

bool poll_several_workers();

// Returns whether anything happened. Repeated calls serve all of the process's workers.
inline bool progress() {
  Worker& first = main_worker();
  return first.next() == nullptr ? first.poll() : poll_several_workers();
}

// One poll that advances no activities, so no collective and no callback of the user runs.
inline bool move_frames() {
  bool worked = false;
  for_each_worker([&](Worker& worker) { worked |= worker.move_frames(); });
  return worked;
}

// Sends the frames that btls hold back to share a packet.
inline void flush_transports() {
  for_each_worker([](Worker& worker) { worker.transports.flush(); });
}

// The result of one step of a wait.
using Step = Activity::Step;

// Waits while taking steps of its own. `describe` is called only if the wait lasts: it says what is awaited,
// in words that follow the name of the call.
template <class TakeStep, class Describe>
void wait_stepping(TakeStep take_step, const Describe& describe) {
  Backoff backoff;
  while (true) {
    const bool worked = progress();
    const Step step = take_step();
    if (step == Step::done) return;
    if (worked || step == Step::advanced) {
      backoff.reset();
    } else if (!backoff.pause()) [[unlikely]] {
      sleep_until_woken(backoff, WaitDescription::of(describe));
    }
    library_lock::give_way();
  }
}

template <class Done, class Describe>
void wait_until(Done done, const Describe& describe) {
  if (!done()) wait_stepping([&] { return done() ? Step::done : Step::waiting; }, describe);
}

inline constexpr auto no_description = [] { return std::string{}; };

// For calls that programs poll with, and that may find their answer without progress. Others may need this
// process's progress meanwhile, as the target of a one-sided operation.
template <class Describe = decltype(no_description)>
void progress_now_and_then(const Describe& describe = {}) {
  constexpr unsigned calls_per_poll = 64;
  if (++this_thread().idle_calls % calls_per_poll != 0) [[likely]]
    return;
  show_polling_now_and_then(WaitDescription::of(describe));
  if (!progress()) yield_if_oversubscribed();
  library_lock::give_way();
}

// One poll, for the calls that never wait.
template <class Done, class Describe = decltype(no_description)>
bool test(Done done, const Describe& describe = {}) {
  progress_now_and_then(describe);
  if (done()) return true;
  if (!progress()) yield_if_oversubscribed();
  return done();
}

inline void await(const Request& request) {
  const auto has_ended = [&] { return request.is_complete() || fail_if_interrupted(request); };
  wait_until(has_ended, [&] { return describe(request); });
}

// Waits for a request that the user has no handle to, and raises its error.
inline void complete(const Request& request, MPI_Status* status = MPI_STATUS_IGNORE) {
  await(request);
  report(request.outcome, status);
  if (request.outcome.error != MPI_SUCCESS) raise_failure(request, request.outcome.error);
}

}  // namespace tessera
