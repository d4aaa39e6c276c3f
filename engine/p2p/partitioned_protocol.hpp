// A partitioned send sends one Introduction when it is created, under the user's tag in
// Traffic::partition_match. So sends and receives match in the order of their creation. All other messages
// have the Introduction's `data_tag`, in Traffic::partition_data: for each run of neighbouring partitions a
// Run, and then a message with its data. Messages keep their order, so the runs of a later round wait until
// the receive is started again.
//
// A few long partitions need no Runs. Each has a tag of its own, from `data_tag` on, and its receive waits
// for it.
#pragma once

#include "core/base/error.hpp"
#include "engine/objects/datatype/buffer.hpp"

namespace tessera::partitioned {

inline constexpr int tags_per_send = 256;

struct Introduction {
  bool has_tag_for_each_partition() const { return partitions <= tags_per_send && partition_bytes >= 4096; }

  Count partition_bytes;
  int partitions;
  Tag data_tag;
};

// Both count the sender's partitions.
struct Run {
  int first;
  int length;
};

inline Buffer items_of(const Buffer& whole, Count first, Count count) {
  return {displaced(whole.base, first * whole.type->extent), count, whole.type};
}

inline void check_partition(int partition, int partitions) {
  if (partition < 0 || partition >= partitions)
    fail(MPI_ERR_ARG, "there is no partition {}: the request has {}, numbered from 0", partition, partitions);
}

}  // namespace tessera::partitioned
