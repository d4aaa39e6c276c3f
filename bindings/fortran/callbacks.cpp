#include "bindings/fortran/callbacks.hpp"

#include <forward_list>
#include <mutex>

#include "core/base/immortal.hpp"

namespace tessera::fortran {
namespace {

constinit std::mutex mutex;

struct RequestState {
  Procedure query;
  Procedure free;
  Procedure cancel;
  MPI_Aint* extra_state;
};

}  // namespace

void call_operator(Procedure procedure, void* in, void* inout, void* count, void* datatype) {
  int type = to_integer(*static_cast<MPI_Datatype*>(datatype));
  call(procedure, in, inout, count, &type);
}

void* request_state(Procedure query, Procedure free, Procedure cancel, MPI_Aint* extra_state) {
  return new RequestState{query, free, cancel, extra_state};
}

int query_request(void* state, MPI_Status* status) {
  const auto& callbacks = *static_cast<RequestState*>(state);
  return call_for_code(callbacks.query, callbacks.extra_state, status);
}

int free_request(void* state) {
  const RequestState callbacks = *static_cast<RequestState*>(state);
  delete static_cast<RequestState*>(state);
  return call_for_code(callbacks.free, callbacks.extra_state);
}

int cancel_request(void* state, int complete) {
  const auto& callbacks = *static_cast<RequestState*>(state);
  int logical = complete != 0;
  return call_for_code(callbacks.cancel, callbacks.extra_state, &logical);
}

void* representation_state(Procedure read, Procedure write, Procedure extent, MPI_Aint extra_state) {
  // A representation stays registered for good.
  static Immortal<std::forward_list<RepresentationState>> states;
  const std::lock_guard lock{mutex};
  return &(*states).emplace_front(RepresentationState{read, write, extent, extra_state});
}

int extent_in_file(MPI_Datatype datatype, MPI_Aint* extent, void* state) {
  auto& callbacks = *static_cast<RepresentationState*>(state);
  int type = to_integer(datatype);
  return call_for_code(callbacks.extent, &type, extent, &callbacks.extra_state);
}

}  // namespace tessera::fortran
