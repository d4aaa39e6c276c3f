#include "tools/mpiexec/cli/intel_pinning.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "core/os/limits.hpp"
#include "tools/mpiexec/base/variables.hpp"
#include "tools/mpiexec/cli/settings.hpp"

namespace tessera::launcher {
namespace {

using Order = Pinning::Order;

[[noreturn]] void decline(const char* variable, const std::string& value, std::string_view known) {
  refuse("{}={} is not supported. It may be {}; or unset it, and use --map-by and --bind-to.", variable,
         value, known);
}

// In hexadecimal, with CPU 0 as the lowest bit.
Cpus cpus_in_mask(std::string_view mask) {
  constexpr int bits_per_digit = 4;
  if (mask.starts_with("0x")) mask.remove_prefix(2);
  Cpus cpus;
  for (int lowest = 0; !mask.empty(); lowest += bits_per_digit, mask.remove_suffix(1)) {
    unsigned digit = 0;
    if (std::from_chars(&mask.back(), &mask.back() + 1, digit, 16).ec != std::errc{}) return {};
    for (int bit = 0; bit < bits_per_digit; ++bit)
      if ((digit >> bit & 1U) != 0) cpus.push_back(lowest + bit);
  }
  return cpus;
}

std::optional<Order> order_named(std::string_view name) {
  if (name == "compact") return Order::compact;
  if (name == "bunch" || name == "range") return Order::bunch;
  if (name == "spread") return Order::spread;
  if (name == "scatter") return Order::scatter;
  return std::nullopt;
}

// The next three return false for what they do not know. A size counts hardware threads.
bool take_domain_size(const std::string& domain, const std::string& threads, Pinning& pinning) {
  const std::size_t colon = domain.find_first_of(":,");
  if (colon != domain.npos) {
    const std::string layout = domain.substr(colon + 1);
    if (layout != "compact" && layout != "platform") return false;
    pinning.order = layout == "compact" ? Order::compact : Order::by_number;
  }
  const std::string size = domain.substr(0, colon);
  if (size == "auto") return true;
  if (size != "omp") {
    pinning.cells_per_domain = to_integer<int>(size).value_or(0);
  } else if (!threads.empty()) {
    pinning.cells_per_domain = to_count(threads.substr(0, threads.find(',')), "OMP_NUM_THREADS");
  } else {
    pinning.cell = Level::host;
    pinning.cells_per_domain = 1;
  }
  return pinning.cells_per_domain > 0;
}

bool take_domain(const std::string& domain, const std::string& threads, Pinning& pinning) {
  constexpr std::pair<std::string_view, Level> shapes[] = {
      {"core", Level::core},      {"socket", Level::package}, {"sock", Level::package},
      {"numa", Level::numa},      {"node", Level::host},      {"cache1", Level::l1cache},
      {"cache2", Level::l2cache}, {"cache3", Level::l3cache}, {"cache", Level::l3cache}};
  if (const auto* shape = std::ranges::find(shapes, domain, [](const auto& entry) { return entry.first; });
      shape != std::end(shapes)) {
    pinning.cell = shape->second;
    pinning.cells_per_domain = 1;
    return true;
  }
  if (domain.starts_with('[') && domain.ends_with(']')) {
    for (const std::string& mask : words_of(domain, "[], "))
      pinning.listed_domains.push_back(cpus_in_mask(mask));
    return !pinning.listed_domains.empty() && std::ranges::none_of(pinning.listed_domains, &Cpus::empty);
  }
  return take_domain_size(domain, threads, pinning);
}

bool take_processor_list(const std::string& list, Pinning& pinning) {
  if (list.find_first_not_of("0123456789,-") == list.npos) {
    for (const int cpu : parse_cpu_sequence(list, "I_MPI_PIN_PROCESSOR_LIST"))
      pinning.listed_domains.push_back({cpu});
    return true;
  }
  constexpr std::string_view map = ":map=";
  const std::size_t end = list.find(map);
  const std::string set = list.substr(0, end);
  const std::optional<Order> order =
      order_named(end == list.npos ? "compact" : list.substr(end + map.size()));
  if (!order || (set != "all" && set != "allcores")) return false;
  pinning.cells_per_domain = 1;
  pinning.one_thread_per_core = set == "allcores";
  pinning.order = *order;
  return true;
}

void take_order(const std::string& name, Pinning& pinning) {
  const std::optional<Order> order = order_named(name);
  if (!order) decline("I_MPI_PIN_ORDER", name, "compact, range, scatter, bunch or spread");
  if (pinning.order != Order::by_number)
    pinning.order = *order;
  else if (name != "compact" && name != "range")
    decline("I_MPI_PIN_ORDER", name, "compact or range with the layout \"platform\"");
}

void exclude(const std::string& list, Pinning& pinning) {
  pinning.excluded = parse_cpu_list(list, "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST");
  if (pinning.listed_domains.empty()) return;
  for (Cpus& domain : pinning.listed_domains)
    std::erase_if(domain, [&](int cpu) { return std::ranges::binary_search(pinning.excluded, cpu); });
  std::erase(pinning.listed_domains, Cpus());
  if (pinning.listed_domains.empty())
    refuse("I_MPI_PIN_PROCESSOR_EXCLUDE_LIST={} leaves none of the listed CPUs.", list);
}

// Intel MPI's words for a boolean, which are not quite those of Tessera's parameters.
bool is_on(const char* variable, const std::string& value) {
  if (value == "0" || value == "off" || value == "no" || value == "disable" || value == "false") return false;
  if (value == "1" || value == "on" || value == "yes" || value == "enable" || value == "true") return true;
  decline(variable, value, "on or off");
}

// Ranks never leave the CPUs that the job was given, so ignoring the cpuset is accepted only if it holds
// all of the host's CPUs.
void require_whole_host(const std::string& respects_cpuset) {
  if (respects_cpuset.empty() || is_on("I_MPI_PIN_RESPECT_CPUSET", respects_cpuset)) return;
  const long online = ::sysconf(_SC_NPROCESSORS_ONLN);
  if (const long allowed = std::ssize(allowed_cpus()); allowed < online)
    refuse(
        "I_MPI_PIN_RESPECT_CPUSET={} asks for all {} CPUs, but mpiexec may use only {}. Unset it, or start "
        "mpiexec on all of them.",
        respects_cpuset, online, allowed);
}

std::string variable_for_binding(const std::string& key, const std::string& value) {
  if (key == "pin") return "I_MPI_PIN=" + value;
  if (key == "cell") return "I_MPI_PIN_CELL=" + value;
  if (key == "order") return "I_MPI_PIN_ORDER=" + value;
  if (key == "domain" || (key == "map" && value.starts_with('['))) return "I_MPI_PIN_DOMAIN=" + value;
  if (key == "map")
    return "I_MPI_PIN_PROCESSOR_LIST=" + (order_named(value) ? "allcores:map=" + value : value);
  refuse("-binding does not know \"{}\". It takes pin, cell, map, domain and order.", key);
}

}  // namespace

std::optional<Pinning> pinning_of(const Options& options, const Program& program) {
  const auto setting = [&](const char* name) {
    return lower_case(variable_in(options, program, name).value_or(""));
  };
  const std::string pin = setting("I_MPI_PIN");
  if (!pin.empty() && !is_on("I_MPI_PIN", pin)) return Pinning{.cell = Level::host};
  require_whole_host(setting("I_MPI_PIN_RESPECT_CPUSET"));

  const std::string domain = setting("I_MPI_PIN_DOMAIN");
  std::string list = setting("I_MPI_PIN_PROCESSOR_LIST");
  if (list.empty()) list = setting("I_MPI_PIN_PROCS");  // Its older name.
  const std::string order = setting("I_MPI_PIN_ORDER");
  const std::string cell = setting("I_MPI_PIN_CELL");
  const std::string excluded = setting("I_MPI_PIN_PROCESSOR_EXCLUDE_LIST");
  if ((pin + domain + list + order + cell + excluded).empty()) return std::nullopt;

  Pinning pinning;
  if (!domain.empty() && !take_domain(domain, setting("OMP_NUM_THREADS"), pinning))
    decline("I_MPI_PIN_DOMAIN", domain,
            "core, socket, numa, node, a cache, a list of masks, or omp, auto or a size with :compact or "
            ":platform");
  if (domain.empty() && !list.empty() && !take_processor_list(list, pinning))
    decline("I_MPI_PIN_PROCESSOR_LIST", list, "a list of CPUs, or all or allcores with :map=ORDER");
  if (!order.empty()) take_order(order, pinning);
  if (!cell.empty() && cell != "core" && cell != "unit") decline("I_MPI_PIN_CELL", cell, "core or unit");
  pinning.one_thread_per_core |= cell == "core";
  if (!excluded.empty()) exclude(excluded, pinning);
  return pinning;
}

Words pinning_variables(std::string_view binding) {
  Words variables;
  for (const std::string_view item : plugin::items(binding, ";"))
    variables.push_back(variable_for_binding(lower_case(name_in(item)), lower_case(value_in(item))));
  return variables;
}

}  // namespace tessera::launcher
