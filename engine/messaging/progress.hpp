// Drives everything that is under way. Every wait in the library is a `wait_until`.
#pragma once

#include <string>

#include "core/sync/lock.hpp"
#include "core/sync/wait.hpp"
#include "engine/messaging/outgoing.hpp"
#include "engine/messaging/request.hpp"

namespace tessera {

// Has progress advance a request's activity until it is done. Begins the request, and finishes it then.
void drive(Request& request);

namespace detail {

inline constinit bool any_activities = false;
bool advance_activities();

inline constinit unsigned polling_calls = 0;

// Calls a wait's description without knowing its type.
struct Description {
  std::string (*write)(const void* closure);
  const void* closure;
};
void sleep_until_woken(Backoff& backoff, Description description);

}  // namespace detail

// Both return whether anything happened.
inline bool move_frames() {
  const bool received = btl::progress();
  return flush_outgoing() || received;
}

inline bool progress() {
  const bool moved = move_frames();
  return (detail::any_activities && detail::advance_activities()) || moved;
}

// What a step of a wait came to.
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
      const auto write = [](const void* closure) -> std::string {
        return (*static_cast<const Describe*>(closure))();
      };
      detail::sleep_until_woken(backoff, {write, &describe});
    }
    library_lock::give_way();
  }
}

template <class Done, class Describe>
void wait_until(Done done, const Describe& describe) {
  if (!done()) wait_stepping([&] { return done() ? Step::done : Step::waiting; }, describe);
}

// For calls that programs poll with, and that may find their answer with no look. Others may need this
// process's progress meanwhile, as the target of a one-sided operation.
inline void progress_now_and_then() {
  constexpr unsigned calls_per_look = 64;
  if (++detail::polling_calls % calls_per_look != 0) [[likely]]
    return;
  if (!progress()) yield_if_oversubscribed();
  library_lock::give_way();
}

// One look, for the calls that never wait.
template <class Done>
bool test(Done done) {
  progress_now_and_then();
  if (done()) return true;
  if (!progress()) yield_if_oversubscribed();
  return done();
}

}  // namespace tessera
