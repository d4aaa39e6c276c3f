#include "devices.hpp"

#include <ifaddrs.h>
#include <net/if.h>

#include <filesystem>
#include <memory>
#include <set>
#include <tessera/packets/fabric.hpp>

namespace tessera::ucx {

// Amazon's EFA and Omni-Path are listed there too, but are made for libfabric.
bool has_suitable_hardware() {
  std::error_code absent;
  for (const auto& device : std::filesystem::directory_iterator{"/sys/class/infiniband", absent}) {
    const auto driver = std::filesystem::read_symlink(device.path() / "device/driver", absent).filename();
    if (driver != "efa" && driver != "hfi1") return true;
  }
  return false;
}

std::string interfaces_to_use(bool job_spans_hosts) {
  ifaddrs* first = nullptr;
  if (getifaddrs(&first) != 0) return {};
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner{first, freeifaddrs};
  std::set<std::string> names;
  for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
    const bool has_address = entry->ifa_addr != nullptr && entry->ifa_addr->sa_family == AF_INET;
    const bool leads_out = (entry->ifa_flags & IFF_LOOPBACK) == 0;
    if (has_address && (entry->ifa_flags & IFF_RUNNING) != 0 && leads_out == job_spans_hosts &&
        !plugin::packets::is_bridge(entry->ifa_name))
      names.insert(entry->ifa_name);
  }
  std::string list;
  for (const std::string& name : names) list.append(list.empty() ? "" : ",").append(name);
  return list;
}

}  // namespace tessera::ucx
