// Requests whose buffers are copies, which the Fortran bindings make of array sections.
#include "bindings/arguments/arguments.hpp"
#include "bindings/c/call.hpp"
#include "bindings/c/private_api.hpp"
#include "engine/check/requests.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/p2p/completion.hpp"

namespace tessera {
namespace {

class StagedRequest : public Activity {
 public:
  StagedRequest(Ref<Request> inner, const StagedBuffers& buffers)
      : buffers_{buffers}, inner_{std::move(inner)} {}
  ~StagedRequest() override { buffers_.release(buffers_.state); }

  bool is_persistent() const override { return inner_->is_persistent(); }

  void start(Request& request) override {
    buffers_.refresh(buffers_.state);
    start_persistent(*inner_);
    follow(request);
  }

  void follow(Request& request) {
    disown(inner_);  // The user may free the outer request, and finalizing must still wait for a send.
    drive(request);
  }

  Step advance(Request& request) override {
    if (!inner_->is_complete()) return Step::waiting;
    buffers_.deliver(buffers_.state);
    request.take_outcome_of(*inner_);
    if (inner_->is_persistent()) inner_->active = false;
    return Step::done;
  }

  void cancel(Request&) override { tessera::cancel(*inner_); }

  std::string describe(const Request& request) const override {
    return inner_->is_complete() ? Activity::describe(request) : tessera::describe(*inner_);
  }

  std::string explain_failure() const override {
    return inner_->activity ? inner_->activity->explain_failure() : std::string{};
  }

 private:
  StagedBuffers buffers_;
  Ref<Request> inner_;
};

Ref<Request> staged(Ref<Request> inner, const StagedBuffers& buffers) {
  if (inner->is_complete() && !inner->is_persistent()) {
    buffers.deliver(buffers.state);
    buffers.release(buffers.state);
    return inner;
  }
  Ref<Request> outer = main_worker().make_request(inner->communicator);
  auto staging = std::make_unique<StagedRequest>(std::move(inner), buffers);
  StagedRequest& activity = *staging;
  outer->activity = std::move(staging);
  outer->active = false;
  if (!activity.is_persistent()) activity.follow(*outer);
  return outer;
}

}  // namespace
}  // namespace tessera

using namespace tessera;

int MPIX_Tessera_stage_request(MPI_Request* request, StagedBuffers buffers) {
  constexpr const char* name = "MPIX_Tessera_stage_request";
  const Call call{name};
  try {
    MPI_Request before = *request;
    *request = hand_out(staged(InOutHandle<Request>("request", request).take(), buffers));
    check::replaces(before, *request);
    return MPI_SUCCESS;
  } catch (...) {
    return raise_caught(name);
  }
}
