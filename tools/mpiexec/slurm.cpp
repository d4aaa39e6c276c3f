#include "tools/mpiexec/slurm.hpp"

#include <cstdlib>
#include <utility>

namespace tessera::launcher {
namespace {

constexpr std::size_t most_hosts = 1 << 16;

[[noreturn]] void refuse_value(std::string_view variable, std::string_view part) {
  refuse("cannot understand \"{:.80}\" in {}. Unset it, or name the hosts with --host.", part, variable);
}

void check_count(std::size_t hosts, std::string_view variable) {
  if (hosts > most_hosts)
    refuse("{} names more than {} hosts. Unset it, or name the hosts with --host.", variable, most_hosts);
}

// "01-03,7". A range keeps the width of its first number.
Words expand_ranges(std::string_view ranges, std::string_view variable) {
  Words numbers;
  for (const std::string& range : split(ranges, ",")) {
    const std::size_t dash = range.find('-');
    const std::string start = range.substr(0, dash);
    const std::optional<int> first = to_integer(start);
    const std::optional<int> last = dash == std::string::npos ? first : to_integer(range.substr(dash + 1));
    if (!first || !last || *last < *first || !is_plain_name(start)) refuse_value(variable, range);
    check_count(numbers.size() + (*last - *first) + 1, variable);
    for (long number = *first; number <= *last; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, start.size()));
  }
  if (numbers.empty()) refuse_value(variable, "[]");
  return numbers;
}

// Takes one pattern, which may have several pairs of brackets, from the start of the list.
Words take_pattern(std::string_view& list, std::string_view variable) {
  Words names{""};
  for (;;) {
    const std::size_t end = std::min(list.find_first_of("[,"), list.size());
    for (std::string& name : names) name += list.substr(0, end);
    list.remove_prefix(end);
    if (!is_plain_name(names.front() + '0')) refuse_value(variable, names.front());
    if (!list.starts_with('[')) return names;

    const std::size_t close = list.find(']');
    if (close == std::string_view::npos) refuse_value(variable, list);
    const Words numbers = expand_ranges(list.substr(1, close - 1), variable);
    check_count(names.size() * numbers.size(), variable);
    for (const std::string& stem : std::exchange(names, {}))
      for (const std::string& number : numbers) names.push_back(stem + number);
    list.remove_prefix(close + 1);
  }
}

}  // namespace

Words expand_node_list(std::string_view list, std::string_view variable) {
  Words names;
  while (!list.empty()) {
    for (std::string& name : take_pattern(list, variable)) {
      if (!is_plain_name(name)) refuse_value(variable, name);
      check_count(names.size() + 1, variable);
      names.push_back(std::move(name));
    }
    if (!list.empty()) list.remove_prefix(1);
  }
  return names;
}

std::vector<int> expand_counts(std::string_view counts, std::string_view variable) {
  std::vector<int> expanded;
  for (const std::string& item : split(counts, ",")) {
    const std::size_t open = item.find("(x");
    const std::optional<int> count = to_integer(item.substr(0, open));
    std::optional<int> times = 1;
    if (open != std::string::npos)
      times = item.ends_with(')') ? to_integer(item.substr(open + 2, item.size() - open - 3)) : std::nullopt;
    if (!count || *count < 1 || *count > most_ranks || !times || *times < 1 ||
        expanded.size() + *times > most_hosts)
      refuse_value(variable, item);
    expanded.insert(expanded.end(), *times, *count);
  }
  return expanded;
}

Hosts slurm_allocation() {
  constexpr const char* list_variable = "SLURM_JOB_NODELIST";
  const char* list = std::getenv(list_variable);
  if (!list) return {};
  Hosts hosts;
  for (std::string& name : expand_node_list(list, list_variable))
    hosts.push_back({.name = std::move(name), .slots = 1, .origin = list_variable});

  // Inside a job step, the first of these describes only that step's hosts.
  for (const char* variable : {"SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE"}) {
    const char* value = std::getenv(variable);
    const std::vector<int> counts = expand_counts(value ? value : "", variable);
    if (counts.size() != hosts.size()) continue;
    for (std::size_t index = 0; index < hosts.size(); ++index) hosts[index].slots = counts[index];
    break;
  }
  return hosts;
}

}  // namespace tessera::launcher
