// Hostfiles and lists of hosts, in Open MPI's and Hydra's forms.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tessera::launcher {

struct Host {
  std::string name;
  int slots = 0;
  int max_slots = 0;   // 0 for no limit.
  std::string origin;  // Where it was first named, for messages: "FILE:LINE" or an option.
  std::string user{};  // These two are for ssh, and may be empty.
  std::string port{};
};

// In the order of first mention. Each mention adds its count, or 1.
using Hosts = std::vector<Host>;

Hosts read_hostfile(const std::string& path);
Hosts parse_hostfile(std::string_view text, std::string_view path);
Hosts parse_host_list(std::string_view list, std::string_view option);  // "a,b:2"

// Uses no DNS.
bool is_this_host(std::string_view name);

// Adds up the entries for each host. This host, under whichever of its names, becomes this_host_name().
Hosts merged(const Hosts& hosts);

}  // namespace tessera::launcher
