#include "bindings/arguments/locks.hpp"

#include "engine/messaging/worker.hpp"

namespace tessera {

[[gnu::flatten, gnu::noinline]] LockSet locks_of(MPI_Comm handle, int peer, int tag) {
  Communicator* communicator = find_object<Communicator>(handle);
  return communicator != nullptr ? communicator->carrier_of(peer, Tag{tag}).worker().lock() : all_locks;
}

LockSet locks_of(MPI_Comm handle) {
  const Communicator* communicator = find_object<Communicator>(handle);
  return communicator != nullptr && communicator->has_concurrent_collectives ? communicator->worker().lock()
                                                                             : all_locks;
}

LockSet locks_of(const MPI_Message* handle) {
  const Message* message = handle != nullptr ? find_object<Message>(*handle) : nullptr;
  return message != nullptr && message->communicator ? message->communicator->worker().lock() : all_locks;
}

[[gnu::flatten, gnu::noinline]] LockSet locks_of(const MPI_Request* handles, int count) {
  if (handles == nullptr) return all_locks;
  LockSet locks = 0;
  for (int index = 0; index < count; ++index) {
    if (handles[index] == MPI_REQUEST_NULL) continue;
    const Request* request = find_object<Request>(handles[index]);
    locks |= request != nullptr ? request->locks() : all_locks;
  }
  // Calls on null requests make progress too.
  return locks != 0 ? locks : main_worker().lock();
}

}  // namespace tessera
