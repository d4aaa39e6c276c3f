// The address records that this host's ranks have published or fetched, in shared memory. A job on one host
// needs no other store, and a larger job asks its launcher for each record about once per host.
#pragma once

#include <optional>
#include <string_view>

namespace tessera::runtime {

// Neither waits for another process. Returns whether there was room; a rank's own record may have any length.
bool add_to_host_cache(int owner, std::string_view record);
std::optional<std::string_view> find_in_host_cache(int owner);

}  // namespace tessera::runtime
