// Connects the hook framework to the engine: where its events come from, and the services that hooks get.
#pragma once

#include <tessera/services.h>

#include <cstdint>

namespace tessera {

// For the set-up of the first instance. Throws if a hook cannot start.
void start_hooks(const tessera_services& services);
// Collectives are compared by coll/check, so call this once the coll framework is open.
void warn_if_check_is_excluded();

void tell_hooks_of_end(std::uint32_t session);

}  // namespace tessera
