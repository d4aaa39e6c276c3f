#include "frameworks/plm/plm.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <set>

#include "core/base/error.hpp"
#include "core/base/text.hpp"
#include "core/mca/declarations.hpp"
#include "core/mca/parameters.hpp"
#include "core/mca/warnings.hpp"

namespace tessera::plm {
namespace {

constexpr Framework framework{"plm", TESSERA_PLM_VERSION, Framework::Excluded::open_if_needed};
constexpr int most_slots = 1 << 20;

const Param<int> fan_out{
    "plm_fan_out", 32, "Most daemons that mpiexec, or one daemon, starts itself", {.minimum = 1}};
const Param<int> timeout{"plm_timeout",
                         30,
                         "Seconds of silence after which a host counts as lost",
                         {.minimum = 2, .maximum = 1'000'000}};
const Param<int> port_min{
    "plm_port_min",
    0,
    "Lowest port on which a daemon under Slurm or PBS listens; 0 lets the kernel choose any",
    {.minimum = 0, .maximum = 65535}};
const Param<int> port_range{
    "plm_port_range", 1024, "How many ports from plm_port_min may be used", {.minimum = 1, .maximum = 65535}};
const Param<const char*> shared_folder{
    "plm_shared_folder", "",
    "A folder that all hosts share, for daemons under PBS to report in; if empty, HOME"};

// mpiexec looks these up by name, since it must know their sources.
const Param<const char*> bind_to{"plm_bind_to", "", "The default of mpiexec's --bind-to"};
const Param<const char*> map_by{"plm_map_by", "", "The default of mpiexec's --map-by"};
const Param<const char*> rank_by{"plm_rank_by", "", "The default of mpiexec's --rank-by"};
const Param<const char*> cpu_set{"plm_cpu_set", "", "The default of mpiexec's --cpu-set"};
const Param<const char*> rankfile{"plm_rankfile", "", "The default of mpiexec's --rankfile"};
const Param<const char*> hostfile{"plm_hostfile", "", "The hostfile of a job that names no hosts"};
const Param<const char*> environment{
    "plm_environment", "", "Variables for all ranks, each as for mpiexec's -x, with semicolons between"};

// Unlike the parameter itself, which falls back to its default, this throws for a bad value.
int checked_value(const Param<int>& parameter) {
  return static_cast<int>(mca::number_of({"plm", "base", parameter.full_name(), parameter.record()}));
}

const std::vector<Component>& open_components(bool needs_daemon) {
  const std::vector<Component>& components = framework.open(mca::listing_services(), needs_daemon);
  mca::release_warnings(host_services());
  return components;
}

[[noreturn]] void blame(const Component& component, std::string_view deed) {
  fail(MPI_ERR_OTHER, "plm component {} {}. Report that to its author, or remove the plugin.", component.name,
       deed);
}

// Collects what a component hands over in one call.
struct Reply : tessera_plm_reply {
  Reply()
      : tessera_plm_reply{.size = sizeof(tessera_plm_reply),
                          .only_from_mpiexec = 0,
                          .add_host = take_host,
                          .add_word = take_word,
                          .explain = take_explanation,
                          .add_member = take_member,
                          .set_label_variable = take_label_variable,
                          .lacks_streams = 0} {}

  // Whether the call has done its job. Throws if it has failed.
  bool is_done(const Component& component, int outcome) const {
    if (outcome == TESSERA_PLM_DONE || outcome == TESSERA_PLM_DECLINED) return outcome == TESSERA_PLM_DONE;
    if (outcome != TESSERA_PLM_FAILED)
      blame(component, fmt::format("returned the unknown result {}", outcome));
    if (explanation.empty()) blame(component, "failed without an explanation");
    throw Refusal(explanation);
  }

  std::vector<GrantedHost> hosts;
  Words words;
  std::string explanation;
  std::vector<GroupCommand::Member> members;
  std::string label_variable;

 private:
  static std::string copy(const char* text) { return text ? text : ""; }
  static void take_host(tessera_plm_reply* reply, const char* name, std::int32_t slots,
                        const char* origin) noexcept {
    static_cast<Reply*>(reply)->hosts.push_back({copy(name), slots, copy(origin)});
  }
  static void take_word(tessera_plm_reply* reply, const char* word) noexcept {
    static_cast<Reply*>(reply)->words.push_back(copy(word));
  }
  static void take_explanation(tessera_plm_reply* reply, const char* text) noexcept {
    static_cast<Reply*>(reply)->explanation = copy(text);
  }
  static void take_member(tessera_plm_reply* reply, std::uint32_t host, const char* label) noexcept {
    static_cast<Reply*>(reply)->members.push_back({host, copy(label)});
  }
  static void take_label_variable(tessera_plm_reply* reply, const char* name) noexcept {
    static_cast<Reply*>(reply)->label_variable = copy(name);
  }
};

void check(const Component& component, const GrantedHost& host) {
  if (!plugin::is_plain_name(host.name))
    blame(component,
          fmt::format("reported \"{:.80}\" from {}, which is no host name", host.name, host.origin));
  if (host.slots < 1 || host.slots > most_slots)
    blame(component, fmt::format("reported {} slots for the host {}", host.slots, host.name));
}

// Labels and their variable become part of a shell's script.
void check(const Component& component, const GroupCommand& command, std::size_t host_count) {
  if (command.words.empty()) blame(component, "made an empty command");
  std::set<std::size_t> hosts;
  std::set<std::string_view> labels;
  for (const auto& [host, label] : command.members) {
    if (host >= host_count || !hosts.insert(host).second)
      blame(component, "made a group with an unknown or repeated host");
    if (!plugin::is_plain_name(label) || !labels.insert(label).second)
      blame(component, fmt::format("made a group with the invalid or repeated label \"{:.80}\"", label));
  }
  if (!hosts.contains(0)) blame(component, "made a group without the first host");
  const std::string variable = plugin::lower_case(command.label_variable);
  if (variable.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos ||
      (variable.empty() && hosts.size() > 1))
    blame(component, "made a group without a valid variable for its labels");
  if (command.lacks_streams && hosts.size() > 1)
    blame(component, "made a group of several hosts without streams");
}

}  // namespace

TreeSettings tree_settings() {
  const char* home = std::getenv("HOME");
  const char* folder = *shared_folder;
  if (*folder == '\0') folder = home && *home != '\0' ? home : ".";
  return {.fan_out = checked_value(fan_out),
          .timeout_seconds = checked_value(timeout),
          .verbose = mca::number_of(mca::verbosity_declaration("plm")) > 0,
          .port_min = checked_value(port_min),
          .port_range = checked_value(port_range),
          .shared_folder = folder};
}

Launchers::~Launchers() {
  for (const auto& [name, instance] : instances_)
    if (instance && instance->table.destroy) instance->table.destroy(instance->state);
}

const std::optional<Launchers::Instance>& Launchers::instance_of(const Component& component) {
  if (const auto known = instances_.find(component.name); known != instances_.end()) return known->second;
  const auto& given = component.interface<tessera_plm>();
  if (given.size < offsetof(tessera_plm, make_command) + sizeof given.make_command)
    blame(component, "has a table whose size is too small");
  const tessera_plm table = zero_extended(given, given.size);
  Reply reply;
  void* state = nullptr;
  const bool is_usable = !table.create || reply.is_done(component, table.create(&state, &reply));
  return instances_[component.name] = is_usable ? std::optional(Instance{table, state}) : std::nullopt;
}

std::vector<GrantedHost> Launchers::read_allocation() {
  for (const Component& component : open_components(false)) {
    const std::optional<Instance>& instance = instance_of(component);
    if (!instance || !instance->table.read_allocation) continue;
    Reply reply;
    if (!reply.is_done(component, instance->table.read_allocation(instance->state, &reply))) continue;
    for (const GrantedHost& host : reply.hosts) check(component, host);
    if (!reply.hosts.empty()) return std::move(reply.hosts);
  }
  return {};
}

std::vector<const Component*> Launchers::candidates() {
  const mca::Selection selection = mca::selection_of("plm");
  std::vector<const Component*> allowed;
  for (const Component& component : chosen_.empty() ? open_components(true) : framework.components())
    if (selection.allows(component.name) && (chosen_.empty() || component.name == chosen_))
      allowed.push_back(&component);
  return allowed;
}

bool Launchers::may_make_group(const Instance& instance) const {
  return instance.table.make_group_command && !(prefers_streams_ && instance.table.make_command);
}

std::optional<GroupCommand> Launchers::ask_for_group(const Component& component, const Instance& instance,
                                                     const HostDescriptions& hosts,
                                                     std::string& explanation) {
  std::vector<const tessera_plm_host*> offered;
  for (const tessera_plm_host& host : hosts)
    if (offered.empty() || offered.size() < instance.table.most_hosts_per_command) offered.push_back(&host);
  const char* const no_words[] = {nullptr};
  const tessera_plm_launch launch{sizeof launch, static_cast<std::uint32_t>(offered.size()), offered.data(),
                                  no_words};
  Reply reply;
  if (!reply.is_done(component, instance.table.make_group_command(instance.state, &launch, &reply))) {
    if (explanation.empty()) explanation = reply.explanation;
    return std::nullopt;
  }
  GroupCommand command{std::move(reply.words), std::move(reply.members), std::move(reply.label_variable),
                       reply.lacks_streams != 0};
  check(component, command, offered.size());
  return command;
}

bool Launchers::would_start_with_others(const HostDescriptions& hosts) {
  for (const Component* component : candidates()) {
    const std::optional<Instance>& instance = instance_of(*component);
    if (!instance) continue;
    if (may_make_group(*instance)) try {
        std::string explanation;
        if (const auto group = ask_for_group(*component, *instance, hosts, explanation))
          return group->members.size() > 1;
      } catch (const Refusal&) {
        return false;  // The host is no part of the allocation, as a login node is not.
      }
    if (instance->table.make_command) return false;
  }
  return false;
}

Command Launchers::make_command(const tessera_plm_host& host,
                                const std::function<HostDescriptions()>& list_others, const Words& daemon) {
  const std::vector<const char*> words = mca::c_strings(daemon);
  const tessera_plm_host* const only_host[] = {&host};
  const tessera_plm_launch launch{sizeof launch, 1, only_host, words.data()};

  std::string explanation;
  for (const Component* component : candidates()) {
    const std::optional<Instance>& instance = instance_of(*component);
    if (instance && may_make_group(*instance)) {
      HostDescriptions hosts =
          instance->table.most_hosts_per_command > 1 ? list_others() : HostDescriptions();
      hosts.insert(hosts.begin(), host);
      if (std::optional<GroupCommand> group = ask_for_group(*component, *instance, hosts, explanation)) {
        chosen_ = component->name;
        return std::move(*group);
      }
    }
    if (!instance || !instance->table.make_command) continue;
    Reply reply;
    if (reply.is_done(*component, instance->table.make_command(instance->state, &launch, &reply))) {
      if (reply.words.empty()) blame(*component, "made an empty command");
      chosen_ = component->name;
      return DaemonCommand{std::move(reply.words), reply.only_from_mpiexec != 0};
    }
    if (explanation.empty()) explanation = reply.explanation;
  }
  if (!explanation.empty()) throw Refusal(explanation);
  throw Refusal(fmt::format(
      "no plm component can start a daemon on {}; that takes \"ssh\", or a scheduler's. Check the "
      "parameters plm and mca_base_component_path with tessera_info.",
      host.name));
}

}  // namespace tessera::plm
