// The two ends of a user's message, on the communicator that carries it.
#pragma once

#include "engine/messaging/receive.hpp"
#include "engine/messaging/send.hpp"

namespace tessera {

inline Address address(Communicator& communicator, Rank destination, Tag tag) {
  return {communicator.carrier_of(destination, tag), destination, tag};
}

[[gnu::noinline]] inline void check_wildcards(const Communicator& communicator, Rank source, Tag tag) {
  if (source == MPI_PROC_NULL) return;
  if (communicator.spread->by_tag && tag == any_tag)
    fail(MPI_ERR_TAG, "tag is MPI_ANY_TAG, but {} was made with mpi_assert_no_any_tag; leave that hint out",
         communicator.describe());
  if (communicator.spread->by_peer && source == MPI_ANY_SOURCE)
    fail(MPI_ERR_RANK,
         "source is MPI_ANY_SOURCE, but {} was made with mpi_assert_no_any_source; leave that hint out",
         communicator.describe());
}

inline Selector selector(Communicator& communicator, Rank source, Tag tag) {
  if (communicator.spread) [[unlikely]]
    check_wildcards(communicator, source, tag);
  return {communicator.carrier_of(source, tag), source, tag};
}

}  // namespace tessera
