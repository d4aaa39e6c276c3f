#include "core/os/limits.hpp"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <limits>
#include <string_view>

#include "core/base/text.hpp"
#include "core/os/files.hpp"

namespace tessera {
namespace {

struct Cgroup {
  std::string folder;
  bool unified;  // Version 2.
};

// This process's cgroups for a controller, and their ancestors, whose limits apply as well. A container may
// see only the top of that path under the mount point, so some of the folders may not exist.
std::vector<Cgroup> cgroups_of(const std::string& controller, const std::string& root) {
  const std::string text = read_file(root + "/proc/self/cgroup").value_or("");
  std::vector<Cgroup> found;
  for (const std::string_view line : mca::split(text, '\n')) {
    const std::vector<std::string_view> fields = mca::split(line, ':');  // ID:CONTROLLERS:PATH
    if (fields.size() < 3) continue;
    const bool unified = fields[1].empty();
    if (!unified && std::ranges::count(mca::split(fields[1], ','), controller) == 0) continue;

    const std::string mount = fmt::format("{}/sys/fs/cgroup/{}", root, unified ? "." : controller);
    std::string path(fields[2].data(), line.data() + line.size());  // It may hold colons.
    for (; path.size() > 1 && path.front() == '/'; path.erase(path.rfind('/')))
      found.push_back({mount + path, unified});
    found.push_back({mount, unified});
  }
  return found;
}

// The number that follows `label` in the text; 0 for none, and for "max" and -1, which mean no limit.
std::uint64_t number_after(std::string_view label, const std::optional<std::string>& text) {
  const std::size_t place = text ? text->find(label) : std::string::npos;
  if (place == std::string::npos) return 0;
  return std::max(0LL, std::strtoll(text->c_str() + place + label.size(), nullptr, 10));
}

std::uint64_t number_in(const std::string& path) { return number_after("", read_file(path)); }

int quota_of(const Cgroup& cgroup) {
  const auto text = read_file(cgroup.folder + (cgroup.unified ? "/cpu.max" : "/cpu.cfs_quota_us"));
  const std::uint64_t quota = number_after("", text);
  if (quota == 0) return 0;
  const std::uint64_t period =
      cgroup.unified ? number_after(" ", text) : number_in(cgroup.folder + "/cpu.cfs_period_us");
  // Rounded down: two ranks that spin on one and a half CPUs are throttled.
  return period == 0 ? 0 : static_cast<int>(std::clamp<std::uint64_t>(quota / period, 1, 1 << 20));
}

}  // namespace

Cpus allowed_cpus() {
  std::vector<cpu_set_t> mask(1);
  while (::sched_getaffinity(0, mask.size() * sizeof(cpu_set_t), mask.data()) != 0) {
    if (errno != EINVAL || mask.size() > 1024) return {0};
    mask.resize(mask.size() * 2);
  }
  Cpus cpus;
  for (std::size_t cpu = 0; cpu < mask.size() * CPU_SETSIZE; ++cpu)
    if (CPU_ISSET(cpu % CPU_SETSIZE, &mask[cpu / CPU_SETSIZE])) cpus.push_back(static_cast<int>(cpu));
  return cpus;
}

int cgroup_cpu_quota(const std::string& root) {
  int tightest = 0;
  for (const Cgroup& cgroup : cgroups_of("cpu", root)) {
    const int quota = quota_of(cgroup);
    if (quota > 0 && (tightest == 0 || quota < tightest)) tightest = quota;
  }
  return tightest;
}

std::uint64_t available_memory(const std::string& root) {
  const auto host = read_file(root + "/proc/meminfo");
  const std::uint64_t swap = number_after("SwapFree:", host) * 1024;
  std::uint64_t available = number_after("MemAvailable:", host) * 1024;
  available = available > 0 ? available + swap : std::numeric_limits<std::uint64_t>::max();

  for (const auto& [folder, unified] : cgroups_of("memory", root)) {
    const std::uint64_t limit = number_in(folder + (unified ? "/memory.max" : "/memory.limit_in_bytes"));
    if (limit == 0) continue;
    // The kernel reclaims its caches of files and names on demand, so they do not count as used.
    const auto statistics = read_file(folder + "/memory.stat");
    const std::uint64_t used = number_after(unified ? "anon " : "total_rss ", statistics) +
                               number_after(unified ? "\nshmem " : "total_shmem ", statistics) +
                               number_after("\npagetables ", statistics) +
                               number_after("\nslab_unreclaimable ", statistics);
    available = std::min(available, limit - std::min(limit, used));
  }
  return available;
}

}  // namespace tessera
