// Agreement among the processes of a communicator, which holds whoever dies before or during it.
#pragma once

#include <array>
#include <functional>

#include "engine/messaging/worker.hpp"

namespace tessera {

// The same on all that survive. Ranks are those of `Communicator::everyone`.
struct Decision {
  std::array<int, 2> flags;  // The AND of those given by an intercommunicator's first and second group.
  bool all_deaths_acknowledged;
  ContextBlock contexts;   // New, and the same everywhere.
  std::vector<Rank> dead;  // Ascending. Whoever gave no flag is among them.
};

// The request ends, with the error class that `conclude` returns, once there is a decision.
Ref<Request> start_agreement(Communicator& communicator, int flag,
                             std::function<int(const Decision&)> conclude);

// A barrier for the survivors. Afterwards none of them needs this process, which may exit.
void agree_to_leave(Communicator& communicator);

// Waits until all members have called this, and then returns true on all. A member that never will revokes
// the communicator instead, or dies. Then it returns false on all, who must do the same and abandon the
// agreement.
bool commit(Communicator& communicator);
void abandon_agreements(Communicator& communicator);

// Waits until no process needs this one for an agreement of the session.
void leave_agreements(Worker& worker, std::uint32_t session);

// Others may begin an agreement at any time, so a worker needs this before its first progress.
void serve_agreements(Worker& worker);

}  // namespace tessera
