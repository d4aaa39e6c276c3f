// The requests that progress must advance step by step, such as nonblocking collectives.
//
// Asking all of them on every look would make a long list quadratic, since mostly they move one after
// another. So a look asks a few from where one last moved, and the next few in turn. Only a look that has
// asked all may say that nothing has happened, as the caller may then sleep.
//
// A step may give up the lock, for a user's operator or a file. Other threads then go on with the other
// requests, and pass over that one.
#include <list>

#include "core/base/immortal.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/objects/error/error_codes.hpp"

namespace tessera {
namespace {

Step advance(Request& request) {
  try {
    return request.activity->advance(request);
  } catch (const std::exception&) {
    request.outcome.error = caught_error().error_class();
  }
  return Step::done;
}

class Agenda {
 public:
  void add(Request& request) {
    if (spare_.empty()) spare_.emplace_back();
    driven_.splice(driven_.end(), spare_, spare_.begin());
    driven_.back() = {&request};
  }

  bool empty() const { return driven_.empty(); }

  bool look() {
    if (driven_.size() <= 2 * few) return ask_from(driven_.begin(), SIZE_MAX, SIZE_MAX).worked;
    // By then several times as much has been spent in vain as asking all will cost.
    const bool asks_all = fruitless_looks_ > 4 * driven_.size() / few;
    const bool worked = asks_all ? ask_from(driven_.begin(), SIZE_MAX, few).worked : ask_some();
    fruitless_looks_ = worked ? 0 : fruitless_looks_ + 1;
    return worked || !asks_all;
  }

 private:
  struct Entry {
    Request* request;
    bool is_claimed = false;  // By the thread that is advancing it. Only that one may remove it.
  };

  using Place = std::list<Entry>::iterator;
  static constexpr std::size_t few = 32;

  struct Round {
    bool worked;
    Place end;
  };

  bool ask_some() {
    const bool worked = ask_from(last_moved_, few, few).worked;
    if (in_turn_ == driven_.end()) in_turn_ = driven_.begin();
    const Round in_turn = ask_from(in_turn_, worked ? 1 : few, few, !worked);
    in_turn_ = in_turn.end;
    if (!worked && !in_turn.worked) yield_if_oversubscribed();
    return worked || in_turn.worked;
  }

  // Goes on until so many in a row are waiting: `before` while none has moved, and `after` once one has. A
  // step may add to the list.
  Round ask_from(Place place, std::size_t before, std::size_t after, bool marks_first_mover = true) {
    bool worked = false;
    for (std::size_t waiting = 0; place != driven_.end() && waiting < (worked ? after : before);) {
      const Step step = place->is_claimed ? Step::waiting : take_step(*place);
      if (step != Step::waiting && !std::exchange(worked, true) && marks_first_mover) last_moved_ = place;
      waiting = step == Step::waiting ? waiting + 1 : 0;
      const auto asked = place++;
      if (step == Step::done) remove(asked);
    }
    return {worked, place};
  }

  // Finishing can run a user's callback too, by freeing the last reference to a datatype.
  static Step take_step(Entry& entry) {
    entry.is_claimed = true;
    const Step step = advance(*entry.request);
    if (step == Step::done) entry.request->finish();
    entry.is_claimed = false;
    return step;
  }

  void remove(Place place) {
    if (last_moved_ == place) ++last_moved_;
    if (in_turn_ == place) ++in_turn_;
    spare_.splice(spare_.begin(), driven_, place);
  }

  std::list<Entry> driven_;  // Oldest first, as later ones often wait for earlier ones.
  std::list<Entry> spare_;   // Nodes, so that starting a request seldom allocates.
  Place last_moved_ = driven_.end();
  Place in_turn_ = driven_.end();
  std::size_t fruitless_looks_ = 0;
};

Agenda& agenda() {
  static Immortal<Agenda> instance;
  return *instance;
}

}  // namespace

void drive(Request& request) {
  agenda().add(request);
  request.begin();
  detail::any_activities = true;
}

bool detail::advance_activities() {
  const bool worked = agenda().look();
  any_activities = !agenda().empty();
  return worked;
}

}  // namespace tessera
