// Which addresses a rank offers, and in which order it tries a peer's.
#pragma once

#include <span>
#include <tessera/sockets/interfaces.hpp>

namespace tessera::tcp {

using namespace plugin::sockets;

// Lists have names and subnets, with commas between them. An empty `include` allows all.
std::vector<Address> allowed_addresses(const std::vector<Interface>& interfaces, std::string_view include,
                                       std::string_view exclude);

// Best first. An address that the peer's host shares with this one, as docker0's often is, comes last: it
// leads back to this host.
std::vector<Address> candidates(std::span<const Address> theirs, const std::vector<Interface>& own,
                                bool same_host);

}  // namespace tessera::tcp
