#include "addresses.hpp"

#include <tessera/text.hpp>

namespace tessera::tcp {
namespace {

bool is_listed(const Interface& interface, std::string_view list) {
  for (const std::string_view entry : plugin::items(list, ",")) {
    const std::optional<Address> subnet = Address::parse(entry);
    if (subnet ? subnet->contains(interface.address) : entry == interface.name) return true;
  }
  return false;
}

}  // namespace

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
  const auto any_own = [&](auto predicate) { return std::ranges::any_of(own, predicate); };
  std::vector<Address> result(theirs.begin(), theirs.end());
  if (!same_host) std::erase_if(result, [](const Address& address) { return address.is_loopback(); });
  std::ranges::stable_sort(result, {}, [&](const Address& address) {
    const bool is_ours_too =
        any_own([&](const Interface& here) { return here.address.bytes == address.bytes; });
    const bool is_near = any_own([&](const Interface& here) { return here.address.contains(address); });
    // Two "hosts" may be one machine under two names, so a shared address is still worth a last try.
    const int closeness = address.is_loopback() ? 0 : is_ours_too && !same_host ? 3 : is_near ? 1 : 2;
    return 2 * closeness + (address.is_version_4() ? 0 : 1);
  });
  return result;
}

}  // namespace tessera::tcp
