#include "node_list.hpp"

#include <algorithm>
#include <tessera/plm.hpp>

namespace tessera::slurm {
namespace {

using namespace plugin;

constexpr std::size_t most_hosts = 1 << 16;
constexpr int most_slots = 1 << 20;

[[noreturn]] void refuse(const std::string& cause) {
  throw std::invalid_argument(cause + ". Unset it, or name the hosts with --host.");
}

[[noreturn]] void refuse_value(std::string_view variable, std::string_view part) {
  refuse(std::string("cannot understand \"").append(part.substr(0, 80)).append("\" in ").append(variable));
}

void check_count(std::size_t hosts, std::string_view variable) {
  if (hosts > most_hosts)
    refuse(std::string(variable) + " names more than " + std::to_string(most_hosts) + " hosts");
}

// "01-03,7". A range keeps the width of its first number.
Words expand_ranges(std::string_view ranges, std::string_view variable) {
  Words numbers;
  for (const std::string& range : words_of(ranges, ",")) {
    const std::size_t dash = range.find('-');
    const std::string start = range.substr(0, dash);
    const std::optional<int> first = to_integer<int>(start);
    const std::optional<int> last =
        dash == std::string::npos ? first : to_integer<int>(range.substr(dash + 1));
    if (!first || !last || *last < *first || !is_plain_name(start)) refuse_value(variable, range);
    check_count(numbers.size() + (*last - *first) + 1, variable);
    for (long number = *first; number <= *last; ++number) {
      std::string& digits = numbers.emplace_back(std::to_string(number));
      if (digits.size() < start.size()) digits.insert(0, start.size() - digits.size(), '0');
    }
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
  for (const std::string& item : words_of(counts, ",")) {
    const std::size_t open = item.find("(x");
    const std::optional<int> count = to_integer<int>(item.substr(0, open));
    std::optional<int> times = 1;
    if (open != std::string::npos)
      times =
          item.ends_with(')') ? to_integer<int>(item.substr(open + 2, item.size() - open - 3)) : std::nullopt;
    if (!count || *count < 1 || *count > most_slots || !times || *times < 1 ||
        expanded.size() + *times > most_hosts)
      refuse_value(variable, item);
    expanded.insert(expanded.end(), *times, *count);
  }
  return expanded;
}

}  // namespace tessera::slurm
