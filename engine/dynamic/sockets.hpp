// The TCP sockets behind ports, none of which blocks, and the addresses by which they are reached.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/os/descriptor.hpp"

namespace tessera {

// Equal for processes that reach each other by loopback.
std::uint64_t this_host();

// Numeric, without loopback, and IPv4 first, since a port's name may not have room for all.
std::vector<std::string> own_addresses();

// On all addresses of both families, or of IPv4 where there is no IPv6. Sets `number` if it is 0.
Descriptor listen_at(std::uint16_t& number);

// Gives none, and sets errno, if it fails at once.
Descriptor start_connecting(const std::string& address, std::uint16_t number);
bool is_connected(const Descriptor& socket);

}  // namespace tessera
