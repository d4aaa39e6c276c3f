// Checks of ranks, tags and requests.
#pragma once

#include "bindings/arguments/arguments.hpp"
#include "engine/messaging/request.hpp"

namespace tessera {

[[noreturn, gnu::cold]] void reject_rank(const char* name, Rank rank, const Communicator& communicator,
                                         int error_class);
[[noreturn, gnu::cold]] void reject_tag(const char* name, int tag);
[[noreturn, gnu::cold]] void reject_request(const char* name, std::size_t index, MPI_Request handle);

inline bool is_peer(Rank rank, const Communicator& communicator) {
  const Rank peers = communicator.is_inter() ? communicator.remote_size : communicator.size;
  return static_cast<unsigned>(rank) < static_cast<unsigned>(peers);
}

inline Rank checked_member(const char* name, Rank rank, const Communicator& communicator,
                           int error_class = MPI_ERR_RANK) {
  if (!is_peer(rank, communicator)) reject_rank(name, rank, communicator, error_class);
  return rank;
}

inline Rank checked_destination(const char* name, Rank rank, const Communicator& communicator) {
  if (!is_peer(rank, communicator) && rank != MPI_PROC_NULL)
    reject_rank(name, rank, communicator, MPI_ERR_RANK);
  return rank;
}

inline Rank checked_source(const char* name, Rank rank, const Communicator& communicator) {
  return rank == MPI_ANY_SOURCE ? rank : checked_destination(name, rank, communicator);
}

inline Tag checked_tag(const char* name, int tag) {
  if (tag < 0) reject_tag(name, tag);
  return Tag{tag};
}

inline Tag checked_receive_tag(const char* name, int tag) {
  return tag == MPI_ANY_TAG ? any_tag : checked_tag(name, tag);
}

// Each handle is null or valid.
inline MPI_Request& checked_request(const char* name, MPI_Request* handle) {
  optional_object<Request>(name, checked_pointer(name, handle));
  return *handle;
}

inline std::span<MPI_Request> checked_requests(const char* name, const MPI_Request* handles, Count count) {
  const std::span<MPI_Request> requests = checked_array(name, const_cast<MPI_Request*>(handles), count);
  for (std::size_t index = 0; index < requests.size(); ++index) {
    if (requests[index] != MPI_REQUEST_NULL && find_object<Request>(requests[index]) == nullptr)
      reject_request(name, index, requests[index]);
  }
  return requests;
}

Communicator& checked_intracommunicator(const char* name, MPI_Comm handle);
Communicator& checked_intercommunicator(const char* name, MPI_Comm handle);

}  // namespace tessera
