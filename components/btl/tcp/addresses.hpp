// Which addresses a rank offers, and in which order it tries a peer's.
#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::tcp {

// Travels between ranks as it is. IPv4 addresses are in their IPv6-mapped form.
struct Address {
  std::array<std::uint8_t, 16> bytes{};
  std::uint16_t port = 0;
  std::uint16_t prefix_bits = 128;

  // "10.0.0.0/8", "fd00::1"
  static std::optional<Address> parse(std::string_view text);
  static std::optional<Address> from(const sockaddr& address);

  bool is_version_4() const;
  bool is_loopback() const;
  bool contains(const Address& other) const;  // In its subnet.

  socklen_t to(sockaddr_storage& storage) const;
  std::string text() const;
};

struct Interface {
  std::string name;
  Address address;
};

// Those that are up, without link-local addresses.
std::vector<Interface> list_interfaces();

// Lists have names and subnets, with commas between them. An empty `include` allows all.
std::vector<Address> allowed_addresses(const std::vector<Interface>& interfaces, std::string_view include,
                                       std::string_view exclude);

// Best first. Addresses that another host has in common with this one, as docker0's often are, lead only
// here.
std::vector<Address> candidates(std::span<const Address> theirs, const std::vector<Interface>& own,
                                bool same_host);

}  // namespace tessera::tcp
