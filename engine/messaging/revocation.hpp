// Revoking a communicator ends its operations on all of its processes.
//
// Each process that learns of a revocation tells its neighbours in the graph of overlays.hpp. One that has
// freed the communicator no longer knows its neighbours, so whoever told it tells them too.
#pragma once

#include <optional>
#include <set>
#include <unordered_map>

#include "engine/messaging/protocol/frames.hpp"
#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

// The revocations that a worker knows of. Each is identified by its communicator's context for users'
// messages.
class Revocations {
 public:
  explicit Revocations(Worker& worker) : worker_{worker} {}

  bool contains(ContextId context) const { return known_.contains(context); }

  // Applies the revocation to this worker's operations, and passes it on. Returns false, having done nothing,
  // if it was known already.
  bool record_and_pass_on(ContextId context);
  // Whether this process has kept the group of a known revocation, and so can pass it on for a receiver that
  // refuses to.
  bool knows_members(ContextId context) const { return static_cast<bool>(known_.at(context).members); }
  void pass_on_for(Process refuser, ContextId context);
  void tell_the_rest(Communicator& communicator);

  // From within a btl's progress. The communicator may be one that this process has yet to make.
  void on_frame(Process sender, const Revocation& frame);

  // Passes all revocations on again, since a process that has died may have been the one to do so.
  void repeat();

 private:
  struct Known {
    // What `count_` was when its communicator was last seen. Unset while it has not been seen, as it may be
    // yet to be made.
    std::optional<std::uint64_t> last_seen;
    Ref<const Group> members;  // Set if receivers may refuse.
    std::set<Rank> told;
  };

  void pass_on(Communicator& communicator);
  void tell_neighbours_of(Rank rank, const Group& members, ContextId context, Known& known);
  void forget_old();

  Worker& worker_;
  std::unordered_map<ContextId, Known> known_;
  std::uint64_t count_ = 0;
};

void revoke(Communicator& communicator);

// The same with fewer messages, for where many processes do it at once.
void revoke_through_neighbours(Communicator& communicator);

}  // namespace tessera
