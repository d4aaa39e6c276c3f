// Requests for operations that the user carries out. Every callback runs without the lock.
#pragma once

#include "engine/messaging/request.hpp"

namespace tessera {

// Any function may be null. `free` is always the last to be called, so an adapter may release `context`
// there.
struct GeneralizedCallbacks {
  MPI_Grequest_query_function* query;
  MPI_Grequest_free_function* free;
  MPI_Grequest_cancel_function* cancel;
  void* context;
};

Ref<Request> start_generalized(const GeneralizedCallbacks& callbacks);
void complete_generalized(Request& request);

namespace detail {
bool is_generalized(const Activity& activity);
}

inline bool is_generalized(const Request& request) {
  return request.activity && detail::is_generalized(*request.activity);
}

// These two leave what the callback says, and its error, in the outcome of the complete request.
void query_generalized(Request& request);
void free_generalized(Request& request);

// The user has freed the handle. The request is freed now if it is complete, and otherwise when it completes.
void disown_generalized(Request& request);

}  // namespace tessera
