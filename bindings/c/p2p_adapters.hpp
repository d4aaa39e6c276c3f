// The two ends of a user's message, on the communicator that carries it.
#pragma once

#include "engine/messaging/receive.hpp"
#include "engine/messaging/send.hpp"

namespace tessera {

[[gnu::always_inline]] inline Address address(Communicator& communicator, Rank destination, Tag tag) {
  return {communicator.spread ? communicator.carrier_of(destination, tag) : communicator, destination, tag};
}

[[gnu::noinline]] inline Communicator& checked_carrier(Communicator& communicator, Rank source, Tag tag) {
  if (source == MPI_PROC_NULL) return communicator.carrier_of(source, tag);
  if (communicator.spread->by_tag && tag == any_tag)
    fail(MPI_ERR_TAG,
         "tag is MPI_ANY_TAG, but {} was made with mpi_assert_no_any_tag, which cannot be taken back; leave "
         "that hint out",
         communicator.describe());
  if (communicator.spread->by_peer && source == MPI_ANY_SOURCE)
    fail(MPI_ERR_RANK,
         "source is MPI_ANY_SOURCE, but {} was made with mpi_assert_no_any_source, which cannot be taken "
         "back; leave that hint out",
         communicator.describe());
  return communicator.carrier_of(source, tag);
}

[[gnu::always_inline]] inline Selector selector(Communicator& communicator, Rank source, Tag tag) {
  return {communicator.spread ? checked_carrier(communicator, source, tag) : communicator, source, tag};
}

}  // namespace tessera
