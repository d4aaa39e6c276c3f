// The calls by which a program recovers from the death of some of its processes (ULFM).
#pragma once

#include <functional>

#include "engine/messaging/request.hpp"

namespace tessera::ulfm {

// `flag` becomes the AND of all that the survivors gave; on an intercommunicator, of the other group's.
Ref<Request> start_agree(Communicator& communicator, int& flag);

// `deliver` gets a communicator of the survivors before the request ends.
Ref<Request> start_shrink(Communicator& communicator, std::function<void(Ref<Communicator>)> deliver);

Ref<Group> failed_group(Communicator& communicator);
Ref<Group> acknowledged_group(Communicator& communicator);

// Acknowledges the first `count` deaths of `failed_group`, and returns how many are acknowledged in all.
int acknowledge_deaths(Communicator& communicator, int count);

}  // namespace tessera::ulfm
