#include "frameworks/pmi/exchanges.hpp"

#include <algorithm>

#include "core/base/error.hpp"

namespace tessera::pmi {
namespace {

// With more hosts, a second fence costs less than each leader's getting from every other.
constexpr std::size_t most_hosts_that_ask_each_other = 8;

std::string get_exactly(Launcher& launcher, int rank, std::string_view key, std::size_t bytes) {
  std::string value = launcher.get_existing(rank, key);
  if (value.size() != bytes)
    fail(MPI_ERR_OTHER, "rank {} gave {} bytes where {} were expected", rank, value.size(), bytes);
  return value;
}

}  // namespace

void broadcast_between_hosts(Launcher& launcher, bool is_leader, std::span<char> buffer) {
  const bool is_root = launcher.job().rank == 0;
  const std::string key = launcher.next_exchange_key();
  if (is_root) launcher.put(key, {buffer.data(), buffer.size()});
  launcher.commit();
  if (is_leader && !is_root) std::ranges::copy(get_exactly(launcher, 0, key, buffer.size()), buffer.data());
}

void allgather_between_hosts(Launcher& launcher, std::span<const HostBlocks> hosts, std::span<char> buffer,
                             std::size_t block_bytes) {
  const int rank = launcher.job().rank;
  const auto own = std::ranges::find(hosts, rank, &HostBlocks::leader);
  const bool is_leader = own != hosts.end();
  const std::string key = launcher.next_exchange_key();
  if (is_leader) {
    std::string blocks;
    for (const std::size_t offset : own->offsets) blocks.append(buffer.data() + offset, block_bytes);
    launcher.put(key, blocks);
  }
  launcher.commit();

  const bool through_root = hosts.size() > most_hosts_that_ask_each_other;
  if (through_root ? rank == 0 : is_leader) {
    for (const auto& [leader, offsets] : hosts) {
      if (leader == rank) continue;
      const std::string blocks = get_exactly(launcher, leader, key, offsets.size() * block_bytes);
      for (std::size_t index = 0; index < offsets.size(); ++index)
        blocks.copy(buffer.data() + offsets[index], block_bytes, index * block_bytes);
    }
  }
  if (through_root) broadcast_between_hosts(launcher, is_leader, buffer);
}

}  // namespace tessera::pmi
