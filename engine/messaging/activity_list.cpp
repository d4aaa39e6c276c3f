#include "engine/messaging/activity_list.hpp"

#include "core/sync/wait.hpp"
#include "engine/objects/error/error_codes.hpp"

namespace tessera {
namespace {

using Step = Activity::Step;

constexpr std::size_t few = 32;

// Freeing what a request refers to can run a user's callback, and so give up the lock. That must happen while
// the request still holds the caller's place in the list. Other threads pass over it, as it has no activity.
void release_if_unreferenced(Request& request) {
  if (request.references() > 1) return;
  const Ref<Communicator> communicator = std::move(request.communicator);
  const std::unique_ptr<Activity> activity = std::move(request.activity);
  request.use_buffer(Buffer::of_bytes(nullptr, 0));
}

}  // namespace

Step ActivityList::advance(Request& request, Reach reach) {
  if (!request.activity) return Step::waiting;
  if (reach == Reach::confined && !request.activity->is_confined()) {
    needs_all_locks_ = true;
    return Step::waiting;
  }
  if (std::exchange(request.activity->is_being_advanced, true)) return Step::waiting;
  Step step = Step::done;
  try {
    step = request.activity->advance(request);
  } catch (const std::exception&) {
    request.outcome.error = caught_error().error_class();
  }
  request.activity->is_being_advanced = false;
  return step;
}

bool ActivityList::poll(Reach reach) {
  if (requests_.size() <= 2 * few) return ask_from(reach, requests_.begin(), SIZE_MAX, SIZE_MAX).worked;
  // By then the fruitless polls have cost several times as much as asking all activities will.
  const bool asks_all = fruitless_polls_ > 4 * requests_.size() / few;
  const bool worked = asks_all ? ask_from(reach, requests_.begin(), SIZE_MAX, few).worked : ask_some(reach);
  fruitless_polls_ = worked ? 0 : fruitless_polls_ + 1;
  return worked || !asks_all;
}

bool ActivityList::ask_some(Reach reach) {
  const bool worked = ask_from(reach, last_moved_, few, few).worked;
  if (in_turn_ == requests_.end()) in_turn_ = requests_.begin();
  const Pass in_turn = ask_from(reach, in_turn_, worked ? 1 : few, few, !worked);
  in_turn_ = in_turn.end;
  if (!worked && !in_turn.worked) yield_if_oversubscribed();
  return worked || in_turn.worked;
}

// Stops once enough activities in a row are waiting: `before` of them while none has advanced, and `after`
// once one has. A step may add to the list.
ActivityList::Pass ActivityList::ask_from(Reach reach, List::iterator place, std::size_t before,
                                          std::size_t after, bool marks_first_mover) {
  bool worked = false;
  for (std::size_t waiting = 0; place != requests_.end() && waiting < (worked ? after : before);) {
    Request& request = *place;
    const Step step = advance(request, reach);
    if (step != Step::waiting && !std::exchange(worked, true) && marks_first_mover) last_moved_ = place;
    waiting = step == Step::waiting ? waiting + 1 : 0;
    if (step == Step::done) release_if_unreferenced(request);
    ++place;
    if (step == Step::done) remove(request);
  }
  return {worked, place};
}

void ActivityList::remove(Request& request) {
  const List::iterator place = requests_.iterator_to(request);
  if (last_moved_ == place) ++last_moved_;
  if (in_turn_ == place) ++in_turn_;
  requests_.erase(place);
  request.finish();
}

}  // namespace tessera
