#pragma once

#include "engine/messaging/request.hpp"

namespace tessera {

// Which activities a poll may advance. A poll that holds only the worker's lock may advance only the confined
// ones.
enum class Reach { all, confined };

// The requests that progress must advance step by step, such as nonblocking collectives.
//
// Asking all of them on every poll would make a long list quadratic, since they mostly advance one after
// another. So a poll asks a few, starting at the one that last advanced, and a few more in round-robin order.
// Only a poll that has asked all may say that nothing has happened, as the caller may then sleep.
//
// A step may give up the lock, for a user's operator or a file. Other threads then go on with the other
// requests, and pass over that one.
class ActivityList {
 public:
  bool empty() const { return is_empty(requests_); }

  // Begins the request. It is finished when its activity is done.
  void add(Request& request) {
    TESSERA_ASSERT(request.activity != nullptr, "only a request with an activity can be advanced");
    requests_.push_back(request);
    request.begin();
  }

  // Returns whether anything happened.
  bool poll(Reach reach = Reach::all);

  // Whether a poll has passed over an activity that is not confined, since this was last asked.
  bool take_need_of_all_locks() { return std::exchange(needs_all_locks_, false); }

 private:
  using List = boost::intrusive::list<Request>;

  struct Pass {
    bool worked;
    List::iterator end;
  };

  bool ask_some(Reach reach);
  Activity::Step advance(Request& request, Reach reach);
  Pass ask_from(Reach reach, List::iterator place, std::size_t before, std::size_t after,
                bool marks_first_mover = true);
  void remove(Request& request);

  List requests_;  // Oldest first, as later ones often wait for earlier ones.
  List::iterator last_moved_ = requests_.end();
  List::iterator in_turn_ = requests_.end();
  std::size_t fruitless_polls_ = 0;
  bool needs_all_locks_ = false;
};

}  // namespace tessera
