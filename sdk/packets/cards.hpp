// The host's RDMA cards, as the kernel lists them. Finding them loads no library.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace tessera::plugin::packets {

struct RdmaCard {
  std::string name;    // Such as mlx5_0.
  std::string driver;  // Such as mlx5_core; empty for a software card.
  bool is_down;        // It has ports, and none of them is active.
};

inline bool all_ports_are_down(const std::filesystem::path& card) {
  constexpr int active = 4;  // The file holds "4: ACTIVE".
  bool has_ports = false;
  std::error_code absent;
  for (const auto& port : std::filesystem::directory_iterator{card / "ports", absent}) {
    int state = 0;
    std::ifstream{port.path() / "state"} >> state;
    if (state == active) return false;
    has_ports = true;
  }
  return has_ports;
}

inline std::vector<RdmaCard> list_rdma_cards() {
  std::vector<RdmaCard> cards;
  std::error_code absent;
  for (const auto& card : std::filesystem::directory_iterator{"/sys/class/infiniband", absent}) {
    const auto driver = std::filesystem::read_symlink(card.path() / "device/driver", absent);
    cards.push_back({card.path().filename(), driver.filename(), all_ports_are_down(card.path())});
  }
  return cards;
}

inline bool are_all_down(const std::vector<RdmaCard>& cards) {
  return !cards.empty() && std::ranges::all_of(cards, &RdmaCard::is_down);
}

inline constexpr const char* ports_are_down = "no port of an RDMA card here is active; see \"rdma link\"";

}  // namespace tessera::plugin::packets
