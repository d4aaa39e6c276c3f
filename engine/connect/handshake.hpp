// The connect handshake, in which two groups that may be of different jobs learn each other's processes.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

struct OtherLeader {
  // Sends the other leader a text, and returns that leader's text.
  std::function<std::string(const std::string&)> swap;
  // A secret that both leaders know, if any. Leaders that share a communicator use their jobs' secrets
  // instead.
  std::string secret{};
  std::optional<Process> process{};  // Known if the leaders share a communicator.
};

struct OtherGroup {
  Ref<Group> group;
  // The same in both groups. It tells this call from all others of theirs, failed and concurrent ones too.
  std::string label;
};

// All ranks get what `work` returns on the leader, or all throw what it throws there.
std::string ask_leader(Communicator& local, Rank leader, const std::function<std::string()>& work);

// Afterwards each process of both groups knows and can reach all others. Groups of one job need only swap
// their members for that. Only the leader calls `find_other_leader`; if it throws, all ranks do.
OtherGroup connect_handshake(Communicator& local, Rank leader,
                             const std::function<OtherLeader()>& find_other_leader);

}  // namespace tessera
