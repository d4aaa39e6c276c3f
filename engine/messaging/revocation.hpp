// Revoking a communicator ends its operations on all of its processes.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

// The revocations that a worker knows of. Each goes by its communicator's context for users' messages.
class Revocations {
 public:
  explicit Revocations(Worker& worker) : worker_{worker} {}

  bool contains(ContextId context) const { return known_.contains(context); }

  // Applies the revocation to this worker's operations. Returns false if it was known already.
  bool record(ContextId context);
  void record_and_pass_on(ContextId context);

  // From within a btl's progress. The communicator may be one that this process has yet to make.
  void on_frame(ContextId context);

  // Passes all on again, since a process that has died may have been the one to do so.
  void repeat();

 private:
  void forget_old();

  Worker& worker_;
  // For each, what `count_` was when its communicator was last seen. One that never was may be yet to be
  // made.
  std::unordered_map<ContextId, std::optional<std::uint64_t>> known_;
  std::uint64_t count_ = 0;
};

void revoke(Communicator& communicator);

// The same with fewer messages, for where many processes do it at once.
void revoke_through_neighbours(Communicator& communicator);

// Those of a communicator's live members that are a power of two away from this one, among the live. A few
// deaths that nobody knows of yet cannot cut this graph apart.
std::vector<Rank> live_neighbours(const Communicator& communicator);

}  // namespace tessera
