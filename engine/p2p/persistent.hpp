#pragma once

#include "engine/messaging/receive.hpp"
#include "engine/messaging/send.hpp"

namespace tessera {

Ref<Request> prepare_send(const Buffer& buffer, const Address& to, SendMode mode);
Ref<Request> prepare_buffered_send(const Buffer& buffer, const Address& to);
Ref<Request> prepare_receive(const Buffer& buffer, const Selector& from);

}  // namespace tessera
