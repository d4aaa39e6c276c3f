#include "engine/p2p/generalized.hpp"

#include <typeinfo>

#include "core/sync/lock.hpp"
#include "engine/messaging/worker.hpp"

namespace tessera {
namespace {

class Generalized final : public Activity {
 public:
  explicit Generalized(const GeneralizedCallbacks& callbacks) : callbacks_{callbacks} {}

  int query(MPI_Status& status) { return call("query_fn", callbacks_.query, &status); }
  int free() { return call("free_fn", callbacks_.free); }

  void cancel(Request& request) override {
    raise_unless_success(call("cancel_fn", callbacks_.cancel, request.is_complete() ? 1 : 0));
  }

  void raise_unless_success(int code) const {
    if (code != MPI_SUCCESS) fail(code, "{}", failure_);
  }

  std::string describe(const Request&) const override {
    return "for a generalized request, which only MPI_Grequest_complete can complete";
  }
  std::string explain_failure() const override { return failure_; }

  bool disowned = false;

 private:
  template <class Function, class... Arguments>
  int call(const char* name, Function* function, Arguments... arguments) {
    if (function == nullptr) return MPI_SUCCESS;
    int code = MPI_SUCCESS;
    {
      const Unlocked unlocked;
      code = function(callbacks_.context, arguments...);
    }
    if (code != MPI_SUCCESS)
      failure_ = fmt::format("the {} of a generalized request returned {}", name, code);
    return code;
  }

  GeneralizedCallbacks callbacks_;
  std::string failure_;
};

Generalized& activity_of(Request& request) { return static_cast<Generalized&>(*request.activity); }

}  // namespace

bool detail::is_generalized(const Activity& activity) { return typeid(activity) == typeid(Generalized); }

Ref<Request> start_generalized(const GeneralizedCallbacks& callbacks) {
  Ref<Request> request = main_worker().make_request();
  request->activity = std::make_unique<Generalized>(callbacks);
  request->begin();
  return request;
}

void complete_generalized(Request& request) {
  if (!is_generalized(request)) fail(MPI_ERR_REQUEST, "request was not made by MPI_Grequest_start");
  if (request.is_complete()) fail(MPI_ERR_REQUEST, "request has been completed already");
  const Ref<Request> kept{request};
  request.finish();
  if (activity_of(request).disowned) disown_generalized(request);
}

void query_generalized(Request& request) {
  MPI_Status status{};
  report_empty(&status);
  const int code = activity_of(request).query(status);
  request.outcome = {status.MPI_SOURCE, Tag{status.MPI_TAG}, bytes_in(status), code, is_cancelled(status)};
}

void free_generalized(Request& request) {
  if (const int code = activity_of(request).free(); code != MPI_SUCCESS) request.outcome.error = code;
}

void disown_generalized(Request& request) {
  Generalized& activity = activity_of(request);
  activity.disowned = true;
  if (request.is_complete()) activity.raise_unless_success(activity.free());
}

}  // namespace tessera
