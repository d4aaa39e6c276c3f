#include "engine/io/system/lock_reach.hpp"

#include <optional>

#include "core/os/random.hpp"
#include "engine/collective/error_allreduce.hpp"

namespace tessera::io {

// Rank 0 locks a byte, and the others ask whether it is locked.
bool locks_reach_all_ranks(Communicator& communicator, const SystemFile& file, Direction allowed) {
  Count offset = 0;
  std::optional<SystemFile::Lock> lock;
  const Failure failure = failure_of([&] {
    if (communicator.rank != 0) return;
    // Apart from the trials of others who have the file open.
    offset = range_of_lock_trials.start + random_value<std::uint32_t>();
    const Unlocked unlocked;
    lock.emplace(file, Range{offset, offset + 1}, allowed);
  });
  take_from_first_rank(communicator, offset);

  bool has_missed_it = failure.has_value();
  if (communicator.rank != 0) {
    const Unlocked unlocked;
    has_missed_it = !file.is_locked_by_another({offset, offset + 1});
  }
  const bool any_has_missed_it = agree(communicator, {}, {has_missed_it ? 1 : 0})[0] != 0;
  const Unlocked unlocked;
  lock.reset();
  return !any_has_missed_it;
}

}  // namespace tessera::io
