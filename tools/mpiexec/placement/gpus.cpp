#include "tools/mpiexec/placement/gpus.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/base/text.hpp"
#include "core/os/files.hpp"
#include "tools/mpiexec/cli/policy.hpp"

namespace tessera::launcher {
namespace {

struct Card {
  std::string uuid;
  Cpus near;
};

std::string field_of(std::string_view information, std::string_view name) {
  for (std::string_view line : plugin::items(information, "\n"))
    if (mca::remove_prefix(line, name)) return std::string{plugin::trim(line)};
  return "";
}

// A scheduler or container hides a GPU by denying its device file, and CUDA then does not count it.
std::vector<Card> list_cards() {
  constexpr const char* folder = "/proc/driver/nvidia/gpus";
  Words addresses = list_folder(folder).value_or(Words{});
  std::ranges::sort(addresses);
  std::vector<Card> cards;
  for (const std::string& address : addresses) {
    const std::string information = read_file(fmt::format("{}/{}/information", folder, address)).value_or("");
    const std::string minor = field_of(information, "Device Minor:");
    if (minor.empty() || ::access(("/dev/nvidia" + minor).c_str(), R_OK | W_OK) != 0) continue;
    const std::string near =
        read_file(fmt::format("/sys/bus/pci/devices/{}/local_cpulist", address)).value_or("");
    const std::string_view list = plugin::trim(near);
    cards.push_back(
        {field_of(information, "GPU UUID:"), list.empty() ? Cpus{} : parse_cpu_list(list, address)});
  }
  return cards;
}

bool is_near(const Gpu& gpu, const Cpus& binding) {
  return binding.empty() || std::ranges::find_first_of(gpu.near, binding) != gpu.near.end();
}

}  // namespace

std::vector<Gpu> list_gpus(const std::optional<std::string>& visible) {
  const std::vector<Card> cards = list_cards();
  std::vector<Gpu> gpus;
  if (!visible) {
    for (const Card& card : cards) gpus.push_back({std::to_string(gpus.size()), card.near});
    return gpus;
  }
  // As in CUDA, a UUID may be cut short, and the list ends at an entry that names nothing.
  for (const std::string& name : words_of(*visible, ',')) {
    const std::optional<std::size_t> index = to_integer<std::size_t>(name);
    if (!index && !name.starts_with("GPU-") && !name.starts_with("MIG-")) break;
    if (index && !cards.empty() && *index >= cards.size()) break;
    Gpu& gpu = gpus.emplace_back(Gpu{name});
    for (std::size_t place = 0; place < cards.size(); ++place)
      if (index ? *index == place : cards[place].uuid.starts_with(name)) gpu.near = cards[place].near;
  }
  return gpus;
}

Words assign_gpus(const std::vector<Gpu>& gpus, const std::vector<Cpus>& bindings, int per_rank) {
  std::vector<std::vector<std::size_t>> given(bindings.size());
  std::vector<std::size_t> users(gpus.size());
  const auto deal = [&](std::size_t most_users, bool only_near) {
    for (std::size_t rank = 0; rank < bindings.size(); ++rank) {
      for (std::size_t gpu = 0; gpu < gpus.size() && std::ssize(given[rank]) < per_rank; ++gpu) {
        if (users[gpu] >= most_users || std::ranges::count(given[rank], gpu) > 0) continue;
        if (only_near && !is_near(gpus[gpu], bindings[rank])) continue;
        given[rank].push_back(gpu);
        ++users[gpu];
      }
    }
  };
  // Every GPU gets its even share of users, from near if it can. The ranks that are left then add to some.
  const std::size_t share = bindings.size() * per_rank / gpus.size();
  for (std::size_t most_users = 1; most_users <= share; ++most_users) deal(most_users, true);
  const auto lacks_one = [&](const std::vector<std::size_t>& own) { return std::ssize(own) < per_rank; };
  for (std::size_t most_users = share; std::ranges::any_of(given, lacks_one); ++most_users) {
    deal(most_users, true);
    deal(most_users, false);
  }

  Words values;
  for (const std::vector<std::size_t>& own : given) {
    std::string& value = values.emplace_back();
    for (const std::size_t gpu : own) value += (value.empty() ? "" : ",") + gpus[gpu].name;
  }
  return values;
}

}  // namespace tessera::launcher
