#include "engine/messaging/request.hpp"

#include "core/base/error.hpp"
#include "engine/messaging/worker.hpp"

namespace tessera {

// The ABI fixes these, and a status holds a Count.
static_assert(sizeof(Count) == sizeof(MPI_Count) && sizeof(Count) == sizeof(MPI_Aint));
static_assert(sizeof(MPI_Status) == 32);

void Activity::cancel(Request&) { fail(MPI_ERR_REQUEST, "request is of a kind that cannot be cancelled"); }

std::string Activity::describe(const Request& request) const {
  return request.communicator ? "on " + request.communicator->describe() : "";
}

void Request::copy_buffer() {
  const Count bytes = buffer.bytes();
  auto copy = std::make_unique_for_overwrite<std::byte[]>(bytes);
  pack(buffer, 0, {copy.get(), static_cast<std::size_t>(bytes)});
  withdraw_offer();
  copy_ = std::move(copy);
  use_buffer(Buffer::of_bytes(copy_.get(), bytes));
}

Ref<Request> make_persistent(Communicator& communicator, std::unique_ptr<Activity> activity) {
  Ref<Request> request = make_request(communicator);
  request->activity = std::move(activity);
  request->active = false;
  return request;
}

void start_persistent(Request& request) {
  if (!request.is_persistent()) fail(MPI_ERR_REQUEST, "request is not persistent");
  if (request.active) fail(MPI_ERR_REQUEST, "request is still active; wait for it before starting it again");
  request.activity->start(request);
}

}  // namespace tessera
