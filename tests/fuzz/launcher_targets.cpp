// What mpiexec reads from users, from schedulers and from its ranks, and the compiler wrappers' command
// lines.
#include <algorithm>
#include <set>
#include <tessera/schedulers.hpp>

#include "components/plm/slurm/node_list.hpp"
#include "core/base/error.hpp"
#include "fuzz.hpp"
#include "tools/mpiexec/cli/intel_pinning.hpp"
#include "tools/mpiexec/cli/spawn_request.hpp"
#include "tools/mpiexec/placement/distribution.hpp"
#include "tools/mpiexec/placement/mapping.hpp"
#include "tools/mpiexec/placement/pinning.hpp"
#include "tools/wrappers/command.hpp"

namespace tessera::fuzz {
namespace {

using namespace launcher;
using plugin::is_plain_name;
using slurm::expand_counts;
using slurm::expand_node_list;

constexpr int few_ranks = 256;  // Placing more would only take longer.

// Anything else that is thrown ends the program.
void allow_refusal(std::string_view mentioning, auto parse) {
  try {
    parse();
  } catch (const Refusal& refusal) {
    const std::string_view message = refusal.what();
    require(refusal.status == status::bad_usage && message.ends_with('.') != message.ends_with('?'),
            "a refusal is a sentence about usage");
    require(message.find(mentioning) != message.npos, "a refusal names its source");
  }
}

void allow_slurm_refusal(auto parse) {
  try {
    parse();
  } catch (const std::invalid_argument& refusal) {
    require(std::string_view(refusal.what()).find("VARIABLE") != std::string_view::npos,
            "a refusal names its source");
  }
}

// So that no path leads out of the scratch folder.
std::string without_slashes(std::string_view input) {
  std::string text(input);
  std::ranges::replace(text, '/', '_');
  return text;
}

std::string as_hostfile(const Hosts& hosts) {
  std::string text;
  for (const Host& host : hosts) {
    text += fmt::format("[{}] slots={}", host.name, host.slots);
    if (host.max_slots > 0) text += fmt::format(" max_slots={}", host.max_slots);
    if (!host.user.empty()) text += " user=" + host.user;
    if (!host.port.empty()) text += " port=" + host.port;
    text += '\n';
  }
  return text;
}

void check_hosts(const Hosts& mentions) {
  const Hosts hosts = merged(mentions);
  std::set<std::string> names;
  for (const Host& host : hosts) {
    require(names.insert(host.name).second, "each host is listed once");
    require(is_plain_name(host.name) && (host.user.empty() || is_plain_name(host.user)),
            "names are safe for ssh");
    require(host.slots >= 1 && host.slots <= most_ranks, "a host has slots");
    require(host.max_slots == 0 || host.max_slots >= host.slots, "a limit leaves room for the slots");
    require(host.port.empty() || std::stoi(host.port) <= UINT16_MAX, "a port is one that TCP has");
  }
  const std::string text = as_hostfile(hosts);
  require(as_hostfile(parse_hostfile(text, "other")) == text, "hosts survive being written down");
}

void check_hostfile(std::string_view input) {
  provide_file(input);
  allow_refusal("file", [] { check_hosts(parse_hostfile(read_text_file("file", "hostfile"), "file")); });
  allow_refusal("--host", [&] { check_hosts(parse_host_list(take_until(input, '\0'), "--host")); });
}

void check_rankfile(std::string_view input) {
  provide_file(input);
  allow_refusal("file", [] {
    for (const RankPlace& place : read_rankfile("file")) {
      require(place.host_number || is_plain_name(place.host.name), "names are safe for ssh");
      for (const CoreRange& cores : place.cores.ranges)
        require(cores.first >= 0 && cores.last.value_or(cores.first) >= cores.first, "a range has cores");
    }
  });
}

void check_slurm_lists(std::string_view input) {
  input = take_until(input, '\0');
  allow_slurm_refusal([&] {
    const Words names = expand_node_list(input, "VARIABLE");
    require(std::ranges::all_of(names, is_plain_name), "names are safe for ssh");
    std::string plain_list;
    for (const std::string& name : names) plain_list += name + ',';
    require(expand_node_list(plain_list, "") == names, "an expanded list expands to itself");
  });
  allow_slurm_refusal([&] {
    for (const int count : expand_counts(input, "VARIABLE")) require(count >= 1, "each host has a task");
  });
}

// As those of PBS, LSF and Grid Engine are read.
void check_node_file(std::string_view input) {
  provide_file(input);
  ::setenv("NODE_FILE", "file", 1);
  try {
    std::vector<plugin::GrantedHost> hosts;
    for (const auto& [words, origin] : plugin::lines_of_node_file("NODE_FILE"))
      hosts.push_back(plugin::granted_host(words.front(), words.size() > 1 ? words[1] : "1", origin));
    const plugin::HostIndex index(hosts);
    for (const plugin::GrantedHost& host : hosts) {
      require(is_plain_name(host.name) && host.slots >= 1,
              "a host has slots, and a name that is safe for ssh");
      require(index.find(host.name).has_value(), "a listed host is found");
    }
  } catch (const std::invalid_argument& refusal) {
    require(std::string_view(refusal.what()).find("file") != std::string_view::npos,
            "a refusal names its source");
  }
}

// Two packages of two cores of two hardware threads.
Topology small_host() {
  Topology host;
  for (int cpu = 0; cpu < 8; ++cpu)
    host.cpus.push_back({cpu, {cpu, cpu / 2, cpu / 2, cpu / 2, cpu / 4, cpu / 4, cpu / 4, 0}});
  return host;
}

// Takes the steps of a launch that only compute.
void check_placement(const Options& options) {
  const Topology host = usable_part(small_host(), options.policy);
  const Hosts allocation = allocation_of(options, {});
  std::vector<int> room;
  for (const Host& one : allocation)
    room.push_back(one.slots > 0 ? one.slots : ranks_that_fit(host, options.policy));
  const auto is_large = [](int ranks) { return ranks > few_ranks; };
  if (std::ranges::any_of(room, is_large) || std::ranges::any_of(options.programs, is_large, &Program::ranks))
    return;

  std::vector<int> on_host(allocation.size());
  std::vector<int> of_program(options.programs.size());
  for (const Place& place : distribute(options, allocation, room)) {
    ++on_host.at(place.host);
    ++of_program.at(place.appnum);
  }
  for (std::size_t index = 0; const Program& program : options.programs) {
    const int ranks = of_program[index++];
    require(ranks > 0 && (program.ranks == 0 || ranks == program.ranks),
            "a program gets the ranks that it asks for");
  }
  for (std::size_t index = 0; const Host& one : allocation)
    require(on_host[index++] <= one.max_slots || one.max_slots == 0, "no host gets more than its limit");
  for (const Cpus& cpus : map_ranks(host, options.policy, std::max(on_host.front(), 1)))
    require(std::ranges::includes(host.numbers(), cpus), "ranks are bound to allowed CPUs");
}

// One value to a line, in the order of the variables.
void check_intel_pinning(std::string_view input) {
  const int ranks = take_byte(input) % 12 + 1;
  input = take_until(input, '\0');
  Words arguments;
  for (const char* name : {"I_MPI_PIN_DOMAIN", "I_MPI_PIN_PROCESSOR_LIST", "I_MPI_PIN_ORDER",
                           "I_MPI_PIN_CELL", "I_MPI_PIN_PROCESSOR_EXCLUDE_LIST", "OMP_NUM_THREADS"})
    arguments.insert(arguments.end(), {"-genv", name, std::string(take_until(input, '\n'))});
  arguments.emplace_back("program");
  allow_refusal("", [&] {
    const Options options = parse_command_line(arguments);
    const std::optional<Pinning> pinning = pinning_of(options, options.programs.front());
    if (!pinning) return;
    const Topology host = small_host();
    for (const Cpus& cpus : pin_ranks(host, *pinning, ranks))
      require(std::ranges::includes(host.numbers(), cpus), "ranks are bound to allowed CPUs");
  });
}

void check_options(const Options& options) {
  if (options.action != Options::Action::run) return;
  require(!options.programs.empty(), "a job has a program");
  for (const Program& program : options.programs)
    require(!program.command.empty(), "a program has a command");
  check_placement(options);
}

// One argument to a line. After a form feed comes the content of the file that they may name.
void check_command_line(std::string_view input) {
  const std::string text = without_slashes(input);
  std::string_view rest = text;
  const Words arguments = lines_as_words(take_until(rest, '\f'));
  provide_file(rest);
  allow_refusal("", [&] { check_options(parse_command_line(arguments)); });
}

void check_spawn_order(std::string_view input) {
  const std::string text = without_slashes(input);
  std::string_view rest = text;
  const std::string_view fields = take_until(rest, '\f');
  provide_file(rest);
  const Hosts hosts = parse_host_list("a:2,b", "--host");
  allow_refusal("", [&] { check_options(read_spawn_request(fields, {}, hosts).options); });
}

void check_wrapper_arguments(std::string_view input) {
  const Words arguments = lines_as_words(input);
  try {
    const wrapper::Action action = wrapper::plan({"cc"}, "/prefix", arguments);
    require(action.kind != wrapper::Action::Kind::run || !action.words.empty(), "there is a compiler to run");
    require(shell_words(wrapper::quote(action.words)) == action.words,
            "a shown command splits into its words");
  } catch (const Error& error) {
    require(std::string_view(error.what()).starts_with("unknown query"), "only a query is ever refused");
  }
}

const Target all[] = {{"hostfile", check_hostfile},       {"rankfile", check_rankfile},
                      {"slurm_lists", check_slurm_lists}, {"command_line", check_command_line},
                      {"spawn_order", check_spawn_order}, {"wrapper_arguments", check_wrapper_arguments},
                      {"node_file", check_node_file},     {"intel_pinning", check_intel_pinning}};

}  // namespace
}  // namespace tessera::fuzz
