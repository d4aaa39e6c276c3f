// Agreement among the processes of a communicator, which holds whoever dies before or during it.
#pragma once

#include <functional>

#include "engine/p2p/message.hpp"
#include "engine/request/request.hpp"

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

void on_agreement_message(Ref<Message> message);

}  // namespace tessera::fault
