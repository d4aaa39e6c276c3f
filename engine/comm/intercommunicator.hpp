#pragma once

#include <string_view>

#include "engine/agreement/creation.hpp"
#include "engine/objects/communicator/communicator.hpp"

namespace tessera {

Ref<Group> joined(const Group& local, const Group& remote, bool local_first);

// `both` joins the two groups, and `contexts` holds two ids. Local.
Ref<Communicator> make_intercommunicator(Communicator& both, const Group& local, const Group& remote,
                                         ContextBlock contexts);

Ref<Communicator> connect_groups(const Group& local, const Group& remote, std::string_view label,
                                 std::uint32_t session, const ErrorHandler& handler,
                                 const Creation& creation = {});

// The leaders communicate through `peer_communicator`, which is significant only for them.
Ref<Communicator> connect_through_leaders(Communicator& local, Rank local_leader,
                                          Communicator* peer_communicator, Rank remote_leader, Tag tag);

Ref<Communicator> merge_groups(Communicator& inter, bool high);

}  // namespace tessera
