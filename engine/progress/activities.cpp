// The requests that progress must advance step by step, such as nonblocking collectives.
#include <vector>

#include "core/immortal.hpp"
#include "engine/error/error_codes.hpp"
#include "engine/progress/progress.hpp"

namespace tessera {
namespace {

// Oldest first, as later ones often wait for earlier ones.
std::vector<Request*>& driven() {
  static Immortal<std::vector<Request*>> requests;
  return *requests;
}

// A step may call a user's operator, during which this or another thread can come here again.
constinit bool advancing = false;

Step advance(Request& request) {
  try {
    return request.activity->advance(request);
  } catch (const std::exception&) {
    request.outcome.error = caught_error().error_class();
  }
  return Step::done;
}

}  // namespace

void drive(Request& request) {
  driven().push_back(&request);
  request.begin();
  detail::any_activities = true;
}

bool detail::advance_activities() {
  if (std::exchange(advancing, true)) return false;
  std::vector<Request*>& requests = driven();
  bool worked = false;
  std::size_t kept = 0;
  // By index, since a step may add to the list.
  for (std::size_t place = 0; place < requests.size(); ++place) {
    Request* request = requests[place];
    const Step step = advance(*request);
    worked |= step != Step::waiting;
    if (step == Step::done) {
      request->finish();
    } else {
      requests[kept++] = request;
    }
  }
  requests.resize(kept);
  any_activities = kept > 0;
  advancing = false;
  return worked;
}

}  // namespace tessera
