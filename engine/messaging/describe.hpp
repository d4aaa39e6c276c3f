// Requests in words, for errors and for reports of hangs.
#pragma once

#include <string>

#include "engine/messaging/request.hpp"

namespace tessera {

// "from rank 1 with tag 7 on MPI_COMM_WORLD", and on further lines any near misses.
std::string describe_receive(const Communicator& communicator, const Envelope& pattern);

// What the request waits for, and on further lines any hints.
std::string describe(const Request& request);

// What is known of an error that a request has kept only as its class.
std::string reason_for(int error_class);

// Raises a failed request's error on its communicator.
[[noreturn, gnu::cold]] void raise_failure(const Request& request, int error_class);

}  // namespace tessera
