// The cards that any rank of this host has seen, so that the launcher is asked for each about once per host.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tessera::runtime {

// Neither waits for another process. A card for which there is no room is not kept.
void keep_for_host(int rank, std::string_view card);
std::optional<std::string> kept_for_host(int rank);

}  // namespace tessera::runtime
