// Transfers in words, for errors and for reports of hangs.
#pragma once

#include <string>

#include "engine/messaging/request.hpp"

namespace tessera {

// "from rank 1 with tag 7 on MPI_COMM_WORLD", and on further lines any near misses.
std::string describe_receive(const Communicator& communicator, const Envelope& pattern);
std::string describe_transfer(const Request& request);

std::string describe_truncation(const Request& receive);

}  // namespace tessera
