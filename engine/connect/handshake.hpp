// The connect handshake, in which two groups that may be of different jobs learn each other's processes.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

// Gives the other group's leader a text, and returns the one that it gave.
using SwapTexts = std::function<std::string(const std::string&)>;

// All ranks get what `work` returns on the leader, or all throw what it throws there.
std::string ask_leader(Communicator& local, Rank leader, const std::function<std::string()>& work);

// Returns the other group. Afterwards each process of both groups knows and can reach all others.
// Only the leader's `swap` and `secret` count. The secret is one that both leaders know, or empty if there is
// none.
Ref<Group> connect_handshake(Communicator& local, Rank leader, const SwapTexts& swap,
                             std::string_view secret);

// That secret, for leaders that already share a communicator.
std::string secret_shared_with(Process other_leader);

}  // namespace tessera
