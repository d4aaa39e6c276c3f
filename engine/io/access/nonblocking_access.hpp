// Independent nonblocking accesses.
#pragma once

#include "engine/io/access/transfer.hpp"

namespace tessera::io {

// The data moves in the background, unless that would gain nothing. The request tells how it went.
Ref<Request> start_transfer_alone(File& file, Transfer transfer);

}  // namespace tessera::io
