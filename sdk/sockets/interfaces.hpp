// This host's network interfaces.
#pragma once

#include <ifaddrs.h>
#include <net/if.h>

#include <bit>
#include <memory>
#include <tessera/sockets/address.hpp>
#include <vector>

namespace tessera::plugin::sockets {

// One address of an interface, with the length of its subnet's prefix.
struct Interface {
  // A link-local address would need a scope, which means nothing on another host.
  bool is_usable() const { return (flags & IFF_UP) != 0 && !address.is_link_local(); }
  bool has_carrier() const { return (flags & IFF_RUNNING) != 0; }
  bool is_loopback() const { return (flags & IFF_LOOPBACK) != 0; }

  std::string name;
  Address address;
  unsigned flags = IFF_UP | IFF_RUNNING;
};

// All IP addresses in the kernel's order, also those of interfaces that are down. Asks the kernel each time.
inline std::vector<Interface> list_interfaces() {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner{first, freeifaddrs};
  std::vector<Interface> interfaces;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_netmask == nullptr) continue;
    std::optional<Address> address = Address::from(*entry->ifa_addr);
    const std::optional<Address> mask = Address::from(*entry->ifa_netmask);
    if (!address || !mask) continue;
    int bits = address->is_version_4() ? Address::mapped_bits : 0;
    for (std::size_t place = bits / 8; place < mask->bytes.size(); ++place)
      bits += std::popcount(mask->bytes[place]);
    address->prefix_bits = static_cast<std::uint16_t>(bits);
    interfaces.push_back({entry->ifa_name, *address, entry->ifa_flags});
  }
  return interfaces;
}

}  // namespace tessera::plugin::sockets
