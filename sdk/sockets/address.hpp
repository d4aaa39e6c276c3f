// IP addresses and subnets of both families.
#pragma once

#include <arpa/inet.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <tessera/text.hpp>

namespace tessera::plugin::sockets {

// Ranks send it to each other as it is. IPv4 addresses are kept in their IPv6-mapped form.
struct Address {
  static constexpr std::array<std::uint8_t, 12> mapped_prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};
  static constexpr int mapped_bits = 96;

  // Takes a numeric address or a subnet: "fd00::1", "10.0.0.0/8".
  static std::optional<Address> parse(std::string_view text) {
    const std::size_t slash = text.find('/');
    const std::string host{text.substr(0, slash)};
    Address address;
    const bool is_short = inet_pton(AF_INET, host.c_str(), &address.bytes[mapped_prefix.size()]) == 1;
    if (is_short) std::ranges::copy(mapped_prefix, address.bytes.begin());
    if (!is_short && inet_pton(AF_INET6, host.c_str(), address.bytes.data()) != 1) return std::nullopt;
    if (slash == std::string_view::npos) return address;
    const std::optional<std::uint8_t> bits = to_integer<std::uint8_t>(text.substr(slash + 1));
    if (!bits || *bits > (is_short ? 32 : 128)) return std::nullopt;
    address.prefix_bits = static_cast<std::uint16_t>(*bits + (is_short ? mapped_bits : 0));
    return address;
  }

  // Leaves out the port.
  static std::optional<Address> from(const sockaddr& given) {
    Address address;
    if (given.sa_family == AF_INET6) {
      std::memcpy(address.bytes.data(), &reinterpret_cast<const sockaddr_in6&>(given).sin6_addr, 16);
      return address;
    }
    if (given.sa_family != AF_INET) return std::nullopt;
    std::ranges::copy(mapped_prefix, address.bytes.begin());
    std::memcpy(&address.bytes[mapped_prefix.size()], &reinterpret_cast<const sockaddr_in&>(given).sin_addr,
                4);
    return address;
  }

  bool is_version_4() const { return std::equal(mapped_prefix.begin(), mapped_prefix.end(), bytes.begin()); }
  bool is_loopback() const { return parse("127.0.0.0/8")->contains(*this) || parse("::1")->contains(*this); }
  bool is_link_local() const { return parse("fe80::/10")->contains(*this); }

  // Whether the other address lies in this one's subnet.
  bool contains(const Address& other) const {
    for (int bit = 0; bit < std::min<int>(prefix_bits, 128); ++bit)
      if (((bytes[bit / 8] ^ other.bytes[bit / 8]) & 0x80 >> bit % 8) != 0) return false;
    return true;
  }

  // Writes the kernel's form, and returns its length.
  socklen_t to(sockaddr_storage& storage) const {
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

  std::string text_without_port() const {
    char text[INET6_ADDRSTRLEN];
    return is_version_4() ? inet_ntop(AF_INET, &bytes[mapped_prefix.size()], text, sizeof text)
                          : inet_ntop(AF_INET6, bytes.data(), text, sizeof text);
  }

  std::string text() const {
    std::string text = is_version_4() ? "" : "[";
    return text.append(text_without_port()).append(is_version_4() ? ":" : "]:").append(std::to_string(port));
  }

  std::array<std::uint8_t, 16> bytes{};
  std::uint16_t port = 0;
  std::uint16_t prefix_bits = 128;
};

}  // namespace tessera::plugin::sockets
