#include "tools/mpiexec/cli/policy.hpp"

#include <algorithm>

#include "tools/mpiexec/base/text.hpp"

namespace tessera::launcher {
namespace {

constexpr std::pair<std::string_view, Level> level_names[] = {
    {"hwthread", Level::hwthread}, {"core", Level::core},        {"l1cache", Level::l1cache},
    {"l2cache", Level::l2cache},   {"l3cache", Level::l3cache},  {"numa", Level::numa},
    {"package", Level::package},   {"socket", Level::package},   {"node", Level::host},
    {"board", Level::host},        {"slot", Level::host},        {"none", Level::host},
    {"machine", Level::host},      {"l1dcache", Level::l1cache}, {"l1ucache", Level::l1cache},
    {"l2dcache", Level::l2cache},  {"l2ucache", Level::l2cache}, {"l3dcache", Level::l3cache},
    {"l3ucache", Level::l3cache},  {"numanode", Level::numa}};

// The word may be Open MPI's or Hydra's.
Level to_level(std::string_view word, std::string_view option) {
  Words known;
  for (const auto& [name, level] : level_names) {
    if (name == word) return level;
    known.emplace_back(name);
  }
  refuse(
      "{} does not know \"{}\".{} It takes hwthread, core, l1cache, l2cache, l3cache, numa, package and {}.",
      option, word, suggestion(word, known), option == "--bind-to" ? "none" : "node");
}

void apply_map_modifier(const std::string& word, Policy& policy) {
  if (word.starts_with("pe="))
    policy.cpus_per_rank = to_count(word.substr(3), "--map-by's PE");
  else if (word == "oversubscribe" || word == "nooversubscribe")
    policy.may_oversubscribe = word == "oversubscribe";
  else if (word == "hwtcpus" || word == "corecpus")
    policy.unit = word == "hwtcpus" ? Level::hwthread : Level::core;
  else if (to_integer<int>(word))
    policy.objects_per_group = to_count(word, "--map-by's count");
  else if (word == "span")
    policy.spread = std::max(policy.spread, Policy::Spread::span);
  else
    refuse(
        "--map-by does not know the modifier \"{}\".{} It takes PE=N, HWTCPUS, SPAN and (NO)OVERSUBSCRIBE.",
        word, suggestion(word, {"oversubscribe", "nooversubscribe", "hwtcpus", "corecpus", "span"}));
}

// "0+1,2-3,4x2", where the last entry is for two ranks.
std::vector<Cpus> parse_listed_bindings(const std::string& list) {
  constexpr std::size_t most_repeated_cpus = 65536;  // A mistyped count must not take all memory.
  std::size_t repeated_cpus = 0;
  std::vector<Cpus> bindings;
  for (std::string entry : words_of(list, ",")) {
    std::ranges::replace(entry, '+', ',');
    const std::size_t times = entry.find('x');
    const int ranks = times == entry.npos ? 1 : to_count(entry.substr(times + 1), "-bind-to user's count");
    const Cpus cpus = parse_cpu_list(entry.substr(0, times), "-bind-to user");
    repeated_cpus += (ranks - 1) * cpus.size();
    if (repeated_cpus > most_repeated_cpus)
      refuse("-bind-to user's count in \"{}\" is too large for one host.", entry);
    bindings.insert(bindings.end(), ranks, cpus);
  }
  return bindings;
}

}  // namespace

void parse_map_by(std::string_view value, Policy& policy) {
  const Words words = words_of(lower_case(value), ":,");
  if (words.empty()) refuse("--map-by needs a value, such as core or ppr:2:package.");
  if (words[0] == "node") policy.spread = Policy::Spread::by_host;
  std::size_t next = 0;
  if (words[0] == "ppr") {
    if (words.size() < 3)
      refuse("--map-by {} is incomplete. Write ppr:COUNT:OBJECT, as in ppr:2:package.", value);
    policy.ranks_per_object = to_count(words[1], "--map-by's ppr count");
    next = 2;
  }
  if (!value.starts_with(':') && !words[next].starts_with("pe="))
    policy.map_by = to_level(words[next++], "--map-by");
  for (; next < words.size(); ++next) apply_map_modifier(words[next], policy);
}

void parse_rank_by(std::string_view value, Policy& policy) {
  const Words words = words_of(lower_case(value), ":");
  if (words.empty()) refuse("--rank-by needs a value, such as slot or package.");
  for (const std::string& word : words) {
    if (word == "fill" || word == "slot") {
      policy.ranking = word == "fill" ? Policy::Ranking::fill : Policy::Ranking::by_slot;
    } else {
      policy.ranking = Policy::Ranking::round_robin;
      if (word != "span") policy.rank_by = to_level(word, "--rank-by");
    }
  }
}

void parse_bind_to(std::string_view value, Policy& policy) {
  const Words words = words_of(lower_case(value), ":");
  if (words.empty()) refuse("--bind-to needs a value, such as core or none.");
  if (words[0] == "user") {
    if (words.size() == 2) policy.listed_bindings = parse_listed_bindings(words[1]);
    if (policy.listed_bindings.empty()) refuse("-bind-to user needs each rank's CPUs, as in user:0+1,2+3.");
    return;
  }

  policy.follows_cpu_numbers = words[0] == "rr";
  policy.bind_to =
      words[0] == "cpu-list" || words[0] == "rr" ? Level::hwthread : to_level(words[0], "--bind-to");
  const Words harmless{"overload-allowed", "if-supported", "ordered"};
  for (std::size_t index = 1; index < words.size(); ++index) {
    if (words[index] == "1" && *policy.bind_to > Level::core) continue;
    if (to_integer<int>(words[index])) {
      policy.cpus_per_rank = to_count(words[index], "--bind-to's count");
      if (*policy.bind_to != Level::host) policy.unit = policy.bind_to;
    } else if (std::ranges::find(harmless, words[index]) == harmless.end()) {
      refuse("--bind-to {} does not take \"{}\".{}", words[0], words[index],
             suggestion(words[index], harmless));
    }
  }
}

Cpus parse_cpu_sequence(std::string_view list, std::string_view option) {
  constexpr int highest_cpu = 65535;
  Cpus cpus;
  for (const std::string& range : words_of(list, ",")) {
    const std::size_t dash = range.find('-');
    const std::optional<int> first = to_integer<int>(range.substr(0, dash));
    const std::optional<int> last =
        dash == std::string::npos ? first : to_integer<int>(range.substr(dash + 1));
    if (!first || !last || *last < *first || *last > highest_cpu)
      refuse("{} needs CPU numbers such as 0-3,6, not \"{}\".", option, list);
    for (int cpu = *first; cpu <= *last; ++cpu) cpus.push_back(cpu);
  }
  if (cpus.empty()) refuse("{} names no CPU.", option);
  return cpus;
}

Cpus parse_cpu_list(std::string_view list, std::string_view option) {
  Cpus cpus = parse_cpu_sequence(list, option);
  std::ranges::sort(cpus);
  cpus.erase(std::unique(cpus.begin(), cpus.end()), cpus.end());
  return cpus;
}

}  // namespace tessera::launcher
