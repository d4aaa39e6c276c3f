// Agreement among the processes of a communicator, which works even if processes die before or during it.
#pragma once

#include <array>
#include <functional>

#include "engine/messaging/worker.hpp"

namespace tessera {

// The same on all survivors. Ranks are those of `Communicator::everyone`.
struct Decision {
  std::array<int, 2> flags;  // The AND of the flags of an intercommunicator's first and second group.
  bool all_deaths_acknowledged;
  ContextBlock contexts;   // New, and the same everywhere.
  std::vector<Rank> dead;  // Ascending. Includes every rank that gave no flag.
};

// The request ends, with the error class that `conclude` returns, once there is a decision.
Ref<Request> start_agreement(Communicator& communicator, int flag,
                             std::function<int(const Decision&)> conclude);

// A barrier for the survivors. Afterwards none of them needs this process, which may exit.
void agree_to_leave(Communicator& communicator);

// Waits until all members have called this, and then returns true on all. A member that will never call it
// must revoke the communicator, or have died. Then it returns false on all, and each caller must also revoke
// the communicator and abandon the agreement.
bool commit(Communicator& communicator);
void abandon_agreements(Communicator& communicator);

// Waits until no process needs this one for an agreement of the session.
void leave_agreements(Worker& worker, std::uint32_t session);

// Other processes may begin an agreement at any time, so call this before the worker's first progress.
void serve_agreements(Worker& worker);

}  // namespace tessera
