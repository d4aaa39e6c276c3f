// Agreement among the processes of a communicator, which holds whoever dies before or during it.
#pragma once

#include <functional>

#include "engine/messaging/message.hpp"
#include "engine/messaging/request.hpp"

namespace tessera::fault {

// The same on all that survive. Ranks are those of `Communicator::everyone`.
struct Verdict {
  int flags[2];  // The AND of those given by an intercommunicator's first and second group.
  bool all_deaths_acknowledged;
  ContextBlock contexts;   // New, and the same everywhere.
  std::vector<Rank> dead;  // Ascending. Whoever gave no flag is among them.
};

// The request ends, with the error class that `conclude` returns, once there is a verdict.
Ref<Request> start_agreement(Communicator& communicator, int flag,
                             std::function<int(const Verdict&)> conclude);

// A barrier for the survivors. Afterwards none of them needs this process, which may exit.
void meet_survivors(Communicator& communicator);

// Waits until all members have called this, and then returns true on all. A member that never will revokes
// the communicator instead, or dies. Then it returns false on all, who must do the same and abandon the
// agreement.
bool commit(Communicator& communicator);
void abandon_agreements(Communicator& communicator);

// Waits until no process needs this one for an agreement of the session.
void leave_agreements(std::uint32_t session);

void on_agreement_message(Ref<Message> message);

}  // namespace tessera::fault
