// Which locks a narrow call needs, by its handles. A bad handle gives all locks; its check follows.
#pragma once

#include "engine/messaging/worker.hpp"

namespace tessera {

inline bool has_one_worker() { return library_lock::locks.in_use() == 1U; }

inline LockSet locks_for(MPI_Comm handle, int peer, int tag) {
  if (has_one_worker()) [[likely]]
    return all_locks;
  Communicator* communicator = find_object<Communicator>(handle);
  return communicator != nullptr ? communicator->carrier_of(peer, Tag{tag}).worker().lock() : all_locks;
}

inline LockSet locks_for_collective(MPI_Comm handle) {
  if (has_one_worker()) [[likely]]
    return all_locks;
  const Communicator* communicator = find_object<Communicator>(handle);
  return communicator != nullptr && communicator->has_concurrent_collectives ? communicator->worker().lock()
                                                                             : all_locks;
}

inline LockSet locks_for(const MPI_Message* handle) {
  if (has_one_worker() || handle == nullptr) [[likely]]
    return all_locks;
  const Message* message = find_object<Message>(*handle);
  return message != nullptr && message->communicator ? message->communicator->worker().lock() : all_locks;
}

inline LockSet locks_for(const MPI_Request* handles, int count) {
  if (has_one_worker() || handles == nullptr) [[likely]]
    return all_locks;
  LockSet locks = 0;
  for (int index = 0; index < count; ++index) {
    if (handles[index] == MPI_REQUEST_NULL) continue;
    const Request* request = find_object<Request>(handles[index]);
    locks |= request != nullptr ? request->locks() : all_locks;
  }
  return locks != 0 ? locks : no_lock;
}

inline LockSet locks_for(const MPI_Request* handle) { return locks_for(handle, 1); }
inline LockSet locks_for(MPI_Request handle) { return locks_for(&handle, 1); }

}  // namespace tessera
