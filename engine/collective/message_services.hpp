#pragma once

#include <tessera/message.h>

namespace tessera {

const tessera_message_services& message_services();

}  // namespace tessera
