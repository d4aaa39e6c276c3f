// The library's part of --check. Collectives are compared by coll/check.
#pragma once

#include <cstdint>

namespace tessera {

void warn_if_check_is_excluded();

// Prints the requests that a closing session, or the world model, never completed, and the messages that it
// never received.
void list_leftovers(std::uint32_t session);

}  // namespace tessera
