#include "activity.hpp"

#include <span>

#include "report.hpp"

namespace generator {
namespace {

// Each of these completes all requests, by waiting or by testing, and leaves their statuses in their order.
using Requests = std::span<MPI_Request>;

void complete_each(Requests requests, MPI_Status* statuses, bool waits) {
  for (std::size_t index = requests.size(); index-- > 0;) {
    if (waits) MPI_Wait(&requests[index], &statuses[index]);
    for (int done = waits; !done;) MPI_Test(&requests[index], &done, &statuses[index]);
  }
}

void complete_all(Requests requests, MPI_Status* statuses, bool waits) {
  const int count = static_cast<int>(requests.size());
  if (waits) MPI_Waitall(count, requests.data(), statuses);
  for (int done = waits; !done;) MPI_Testall(count, requests.data(), &done, statuses);
}

void complete_any(Requests requests, MPI_Status* statuses, bool waits) {
  const int count = static_cast<int>(requests.size());
  for (int completed = 0;; ++completed) {
    int index = 0;
    MPI_Status status;
    if (waits) MPI_Waitany(count, requests.data(), &index, &status);
    for (int done = waits; !done;) MPI_Testany(count, requests.data(), &index, &done, &status);
    if (index == MPI_UNDEFINED) return expect_equal("the number of completions", completed, count);
    statuses[index] = status;
  }
}

void complete_some(Requests requests, MPI_Status* statuses, bool waits) {
  const int count = static_cast<int>(requests.size());
  std::vector<int> indices(count);
  std::vector<MPI_Status> some(count);
  for (int completed = 0, now = 0;; completed += now) {
    (waits ? MPI_Waitsome : MPI_Testsome)(count, requests.data(), &now, indices.data(), some.data());
    if (now == MPI_UNDEFINED) return expect_equal("the number of completions", completed, count);
    for (int index = 0; index < now; ++index) statuses[indices[index]] = some[index];
  }
}

}  // namespace

Activity::Activity(const Communicator& communicator, const Dice& dice)
    : communicator_{communicator}, dice_{dice}, key_{dice_.shared.next()} {}

Activity::~Activity() {
  for (MPI_Request& request : requests_)
    if (request != MPI_REQUEST_NULL) MPI_Request_free(&request);
}

void Activity::begin_round() {
  ++round_;
  is_complete_ = false;
  begin();
}

void Activity::complete() {
  if (is_complete_) return;
  is_complete_ = true;
  statuses_.assign(requests_.size(), MPI_Status{});
  const auto way = dice_.own.pick({complete_each, complete_all, complete_any, complete_some});
  way(requests_, statuses_.data(), !dice_.own.one_in(3));
  check();
}

void Activity::end_round() {
  complete();
  end();
}

}  // namespace generator
