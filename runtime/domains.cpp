#include "runtime/domains.hpp"

#include <fmt/core.h>
#include <tessera/launch.h>

#include <algorithm>
#include <charconv>

#include "core/base/text.hpp"
#include "core/os/files.hpp"

namespace tessera::runtime {
namespace {

constexpr int most_cpus = TESSERA_LAUNCH_CPU_WORDS * 64;

// As hwloc and /sys write a mask: words of 32 bits in hexadecimal, the highest first, with commas between.
Cpus parse_mask(std::string_view text) {
  Cpus cpus;
  const std::vector<std::string_view> words = mca::split(mca::trim(text), ',');
  for (int first = 0; first < most_cpus && first / 32 < std::ssize(words); first += 32) {
    std::string_view digits = words.rbegin()[first / 32];
    mca::remove_prefix(digits, "0x");
    std::uint32_t word = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), word, 16);
    for (int bit = 0; bit < 32; ++bit)
      if (word >> bit & 1) cpus.push_back(first + bit);
  }
  return cpus;
}

Cpus read_mask(const std::string& path) { return parse_mask(read_file(path).value_or("")); }

std::string_view attribute_of(std::string_view tag, std::string_view name) {
  const std::string opening = fmt::format(" {}=\"", name);
  const std::size_t start = tag.find(opening);
  if (start == tag.npos) return "";
  tag.remove_prefix(start + opening.size());
  return tag.substr(0, tag.find('"'));
}

// A CPU's folder has a link to its NUMA node.
Cpus numa_node_of(const std::string& cpu_folder) {
  for (const std::string& name : list_folder(cpu_folder).value_or(std::vector<std::string>{}))
    if (name.starts_with("node")) return read_mask(fmt::format("{}/{}/cpumap", cpu_folder, name));
  return {};
}

// The kernel lists a CPU's caches from the first level up.
Cpus last_cache_of(const std::string& cpu_folder) {
  Cpus last;
  for (int index = 0;; ++index) {
    Cpus sharers = read_mask(fmt::format("{}/cache/index{}/shared_cpu_map", cpu_folder, index));
    if (sharers.empty()) return last;
    last = std::move(sharers);
  }
}

}  // namespace

Domains Domains::from_hwloc_xml(std::string_view xml) {
  Domains found;
  const std::string_view last_cache = xml.find("type=\"L3Cache\"") != xml.npos ? "L3Cache" : "L2Cache";
  for (const std::string_view tag : mca::split(xml, '<')) {
    if (!tag.starts_with("object ")) continue;
    const std::string_view type = attribute_of(tag, "type");
    const Kind kind = type == "Package"    ? package
                      : type == "NUMANode" ? numa_node
                      : type == last_cache ? cache
                      : type == "Core"     ? core
                                           : kinds;
    if (kind != kinds) found.add(kind, parse_mask(attribute_of(tag, "cpuset")));
  }
  return found;
}

void Domains::add_around(int cpu, const std::string& root) {
  const std::string folder = fmt::format("{}/sys/devices/system/cpu/cpu{}", root, cpu);
  add(package, read_mask(folder + "/topology/core_siblings"));
  add(numa_node, numa_node_of(folder));
  add(cache, last_cache_of(folder));
  add(core, read_mask(folder + "/topology/thread_siblings"));
}

void Domains::add(Kind kind, Cpus cpus) {
  std::vector<Cpus>& known = domains_[kind];
  if (!cpus.empty() && std::ssize(known) < most_cpus && std::ranges::find(known, cpus) == known.end())
    known.push_back(std::move(cpus));
}

Domains::Place Domains::place_of(const Cpus& binding) const {
  Place place = nowhere;
  for (int kind = 0; kind < kinds && !binding.empty(); ++kind) {
    const std::vector<Cpus>& known = domains_[kind];
    const auto holder = std::ranges::find_if(
        known, [&](const Cpus& domain) { return std::ranges::includes(domain, binding); });
    if (holder != known.end()) place[kind] = static_cast<std::int16_t>(holder - known.begin());
  }
  return place;
}

}  // namespace tessera::runtime
