#pragma once

#include <string_view>

#include "engine/objects/communicator/communicator.hpp"
#include "engine/ulfm/creation.hpp"

namespace tessera {

Ref<Group> joined(const Group& local, const Group& remote, bool local_first);

// `both` joins the two groups, and `contexts` holds two ids. Local.
Ref<Communicator> make_intercommunicator(Communicator& both, const Group& local, const Group& remote,
                                         ContextBlock contexts);

Ref<Communicator> connect_groups(const Group& local, const Group& remote, std::string_view label,
                                 std::uint32_t session, const ErrorHandler& handler,
                                 const fault::Creation& creation = {});

// The leaders meet through `meeting_place`, which only they need give.
Ref<Communicator> connect_through_leaders(Communicator& local, Rank local_leader, Communicator* meeting_place,
                                          Rank remote_leader, Tag tag);

Ref<Communicator> merge_groups(Communicator& inter, bool high);

}  // namespace tessera
