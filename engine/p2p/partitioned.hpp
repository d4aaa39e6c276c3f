// Partitioned communication: one persistent message whose parts are sent as they become ready.
#pragma once

#include "engine/messaging/receive.hpp"
#include "engine/messaging/send.hpp"

namespace tessera::partitioned {

// `whole` holds the items of all partitions, which are of one size.
Ref<Request> prepare_send(const Buffer& whole, int partitions, const Address& to);
Ref<Request> prepare_receive(const Buffer& whole, int partitions, const Selector& from);

// If one of the partitions is refused, none is marked.
void mark_ready(Request& request, std::span<const int> partitions);
void mark_ready(Request& request, int first, int last);

bool has_arrived(Request& request, int partition);

}  // namespace tessera::partitioned
