#include "addresses.hpp"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <memory>

namespace tessera::tcp {
namespace {

constexpr std::array<std::uint8_t, 12> mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
constexpr int mapped_bits = 96;

Address mapped(const in_addr& address) {
  Address result;
  std::copy(mapped_prefix.begin(), mapped_prefix.end(), result.bytes.begin());
  std::memcpy(&result.bytes[mapped_prefix.size()], &address, sizeof address);
  return result;
}

std::uint16_t prefix_length(const sockaddr& netmask) {
  const Address mask = *Address::from(netmask);
  const std::size_t first = netmask.sa_family == AF_INET ? mapped_prefix.size() : 0;
  int bits = static_cast<int>(first) * 8;
  for (std::size_t place = first; place < mask.bytes.size(); ++place)
    bits += std::popcount(mask.bytes[place]);
  return static_cast<std::uint16_t>(bits);
}

bool is_listed(const Interface& interface, std::string_view list) {
  while (!list.empty()) {
    std::string_view entry = list.substr(0, list.find(','));
    list.remove_prefix(std::min(list.size(), entry.size() + 1));
    while (entry.starts_with(' ')) entry.remove_prefix(1);
    while (entry.ends_with(' ')) entry.remove_suffix(1);
    const std::optional<Address> subnet = Address::parse(entry);
    if (subnet ? subnet->contains(interface.address) : entry == interface.name) return true;
  }
  return false;
}

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::string host{text.substr(0, slash)};
  Address address;
  in_addr version_4{};
  const bool is_short = inet_pton(AF_INET, host.c_str(), &version_4) == 1;
  if (is_short) address = mapped(version_4);
  if (!is_short && inet_pton(AF_INET6, host.c_str(), address.bytes.data()) != 1) return std::nullopt;
  if (slash == std::string_view::npos) return address;
  std::uint8_t bits = 0;
  const auto [end, error] = std::from_chars(text.data() + slash + 1, text.data() + text.size(), bits);
  address.prefix_bits = static_cast<std::uint16_t>(bits + (is_short ? mapped_bits : 0));
  if (error != std::errc{} || end != text.data() + text.size() || address.prefix_bits > 128)
    return std::nullopt;
  return address;
}

std::optional<Address> Address::from(const sockaddr& address) {
  if (address.sa_family == AF_INET) return mapped(reinterpret_cast<const sockaddr_in&>(address).sin_addr);
  if (address.sa_family != AF_INET6) return std::nullopt;
  Address result;
  std::memcpy(result.bytes.data(), &reinterpret_cast<const sockaddr_in6&>(address).sin6_addr,
              result.bytes.size());
  return result;
}

bool Address::is_version_4() const {
  return std::equal(mapped_prefix.begin(), mapped_prefix.end(), bytes.begin());
}

bool Address::is_loopback() const {
  return parse("127.0.0.0/8")->contains(*this) || parse("::1")->contains(*this);
}

bool Address::contains(const Address& other) const {
  for (int bit = 0; bit < std::min<int>(prefix_bits, 128); ++bit)
    if (((bytes[bit / 8] ^ other.bytes[bit / 8]) & 0x80 >> bit % 8) != 0) return false;
  return true;
}

socklen_t Address::to(sockaddr_storage& storage) const {
  storage = {};
  if (is_version_4()) {
    auto& address = reinterpret_cast<sockaddr_in&>(storage);
    address.sin_family = AF_INET;
    address.sin_port = htons(port);
    std::memcpy(&address.sin_addr, &bytes[mapped_prefix.size()], sizeof address.sin_addr);
    return sizeof address;
  }
  auto& address = reinterpret_cast<sockaddr_in6&>(storage);
  address.sin6_family = AF_INET6;
  address.sin6_port = htons(port);
  std::memcpy(&address.sin6_addr, bytes.data(), bytes.size());
  return sizeof address;
}

std::string Address::text() const {
  char host[INET6_ADDRSTRLEN];
  if (is_version_4())
    return inet_ntop(AF_INET, &bytes[mapped_prefix.size()], host, sizeof host) + (":" + std::to_string(port));
  return std::string{"["} + inet_ntop(AF_INET6, bytes.data(), host, sizeof host) +
         "]:" + std::to_string(port);
}

std::vector<Interface> list_interfaces() {
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner{list, freeifaddrs};
  const Address link_local = *Address::parse("fe80::/10");
  std::vector<Interface> interfaces;
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_netmask == nullptr || (entry->ifa_flags & IFF_UP) == 0)
      continue;
    std::optional<Address> address = Address::from(*entry->ifa_addr);
    if (!address || link_local.contains(*address)) continue;
    address->prefix_bits = prefix_length(*entry->ifa_netmask);
    interfaces.push_back({entry->ifa_name, *address});
  }
  return interfaces;
}

std::vector<Address> allowed_addresses(const std::vector<Interface>& interfaces, std::string_view include,
                                       std::string_view exclude) {
  std::vector<Address> allowed;
  for (const Interface& interface : interfaces)
    if ((include.empty() || is_listed(interface, include)) && !is_listed(interface, exclude))
      allowed.push_back(interface.address);
  return allowed;
}

std::vector<Address> candidates(std::span<const Address> theirs, const std::vector<Interface>& own,
                                bool same_host) {
  const auto any_own = [&](auto predicate) { return std::any_of(own.begin(), own.end(), predicate); };
  std::vector<std::pair<int, Address>> ranked;
  for (const Address& address : theirs) {
    const bool is_ours_too =
        any_own([&](const Interface& here) { return here.address.bytes == address.bytes; });
    const bool is_near = any_own([&](const Interface& here) { return here.address.contains(address); });
    if (!same_host && address.is_loopback()) continue;
    // Two "hosts" may be one machine under two names, so a shared address is still worth a last try.
    const int closeness = address.is_loopback() ? 0 : is_ours_too && !same_host ? 3 : is_near ? 1 : 2;
    ranked.emplace_back(2 * closeness + (address.is_version_4() ? 0 : 1), address);
  }
  std::stable_sort(ranked.begin(), ranked.end(),
                   [](const auto& left, const auto& right) { return left.first < right.first; });
  std::vector<Address> result;
  result.reserve(ranked.size());
  for (const auto& [rank, address] : ranked) result.push_back(address);
  return result;
}

}  // namespace tessera::tcp
