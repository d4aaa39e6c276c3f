#include "tools/mpiexec/cli/settings.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/mca/value.hpp"
#include "tools/mpiexec/base/variables.hpp"
#include "tools/mpiexec/cli/flags.hpp"
#include "tools/mpiexec/cli/intel_pinning.hpp"

namespace tessera::launcher {
namespace {

using mca::Setting;
using mca::Source;

// A flag, and what may stand for it.
struct Equivalent {
  const char* flag;
  const char* parameter;       // Open MPI's and PRRTE's names for it are translated earlier.
  std::string_view variables;  // With spaces between.
};

constexpr Equivalent equivalents[] = {
    {"--bind-to", "plm_bind_to", "HYDRA_BINDING"},
    {"--rankfile", "plm_rankfile", ""},
    {"--map-by", "plm_map_by", "HYDRA_MAPPING"},
    {"--rank-by", "plm_rank_by", ""},
    {"--cpu-set", "plm_cpu_set", ""},
    {"--cpus-per-proc", "rmaps_base_cpus_per_rank", ""},
    {"--use-hwthread-cpus", "hwloc_base_use_hwthreads_as_cpus", ""},
    {"--nooversubscribe", "rmaps_base_no_oversubscribe", ""},
    {"--nolocal", "rmaps_base_no_schedule_local", ""},
    {"--report-bindings", "hwloc_base_report_bindings", ""},
};

// Variables overrule the parameter files, and no other source of parameters.
std::optional<Setting> strongest(const Options& options, const char* parameter, std::string_view variables) {
  const Setting* setting = find_setting(options.parameters, parameter);
  if (setting && setting->value.empty()) setting = nullptr;
  if (!setting || setting->source <= Source::tune_file) {
    for (const std::string& name : words_of(variables, " "))
      if (const auto value = variable_in(options, options.programs.front(), name.c_str()))
        return Setting{name, *value, Source::environment, name};
  }
  return setting ? std::optional(*setting) : std::nullopt;
}

void as_if_typed(Options& options, const std::string& flag_name, const Setting& setting) try {
  const Flag& flag = find_flag(flag_name);
  if (flag.takes == Flag::Takes::nothing && !mca::is_true(&setting)) return;
  flag.apply({flag_name, {&setting.value, 1}, options, options.programs.front(), ""});
} catch (const Refusal& refusal) {
  refuse("{}={} {}: {}", setting.name, setting.value, setting.where(), refusal.what());
}

bool is_decided(const Options& options, Options::Topic topic) {
  return topic != Options::Topic::none && options.decided.contains(topic);
}

void choose_hosts(Options& options) {
  const auto hostfile = strongest(options, "plm_hostfile", "HYDRA_HOST_FILE I_MPI_HYDRA_HOST_FILE");
  if (!hostfile || names_hosts(options)) return;
  as_if_typed(options, hostfile->name == "HYDRA_HOST_FILE" ? "-f" : "--hostfile", *hostfile);
  if (hostfile->source < Source::tune_file) options.default_hosts = std::exchange(options.hostfile, {});
}

void choose_launcher(Options& options) {
  const auto launcher = strongest(options, "plm", "HYDRA_LAUNCHER HYDRA_BOOTSTRAP I_MPI_HYDRA_BOOTSTRAP");
  if (launcher && launcher->name != "plm" && options.launcher.empty())
    as_if_typed(options, "-launcher", *launcher);
}

// The command line's own variables come later, and so win.
void add_variables(Options& options) {
  const Setting* list = find_setting(options.parameters, "plm_environment");
  const Setting* delimiter = find_setting(options.parameters, "mca_base_env_list_delimiter");
  if (!list) return;
  Words typed = std::exchange(options.environment.assignments, {});
  for (const std::string& entry : words_of(list->value, delimiter ? delimiter->value : ";"))
    (entry.find('=') == entry.npos ? options.environment.passed : options.environment.assignments)
        .push_back(entry);
  std::ranges::move(typed, std::back_inserter(options.environment.assignments));
}

// OpenMP's own runtime complains of a bad value. Programs that differ in their counts get no default.
int threads_per_rank(const Options& options) {
  std::set<int> counts;
  for (const Program& program : options.programs) {
    std::optional<std::string> list = variable_in(options, program, "OMP_NUM_THREADS");
    if (!list) list = variable_in(options, program, "SLURM_CPUS_PER_TASK");
    counts.insert(list ? to_integer<int>(plugin::trim(list->substr(0, list->find(',')))).value_or(1) : 1);
  }
  return counts.size() == 1 ? std::max(*counts.begin(), 1) : 1;
}

void apply_equivalents(Options& options, bool from_files) {
  for (const Equivalent& equivalent : equivalents) {
    const std::optional<Setting> setting = strongest(options, equivalent.parameter, equivalent.variables);
    if (!setting || (setting->source <= Source::tune_file) != from_files ||
        is_decided(options, find_flag(equivalent.flag).topic))
      continue;
    // Hydra's variables stand for Hydra's spelling, which has one dash.
    as_if_typed(options, std::string(equivalent.flag).substr(setting->name.starts_with("HYDRA_") ? 1 : 0),
                *setting);
  }
}

bool says_where_to_bind(const Policy& policy) {
  return policy.bind_to || !policy.listed_bindings.empty() || policy.map_by != Level::host ||
         policy.cpus_per_rank > 0;
}

void choose_pinnings(Options& options) {
  if (says_where_to_bind(options.policy)) return;
  for (const Program& program : options.programs) options.pinnings.push_back(pinning_of(options, program));
}

// Given nothing but an object to bind to, Open MPI maps by that object and numbers the ranks object by
// object.
void keep_neighbours_together(Options& options) {
  Policy& policy = options.policy;
  const bool is_mapped = is_decided(options, Options::Topic::mapping) || policy.map_by != Level::host ||
                         policy.spread != Policy::Spread::by_slot || policy.ranks_per_host > 0 ||
                         policy.cpus_per_rank > 0;
  if (options.binds_as_open_mpi && !is_mapped && options.host_order != Options::HostOrder::round_list &&
      policy.bind_to > Level::core && policy.ranking == Policy::Ranking::as_mapped)
    policy.ranking = Policy::Ranking::fill;
}

// Intel's set-up script and modules set I_MPI_ROOT, and few of its job scripts set no other.
bool has_intel_variable(const Options& options) {
  const auto is_intels = [](std::string_view entry) { return entry.starts_with("I_MPI_"); };
  return std::ranges::any_of(own_environment(), is_intels) ||
         std::ranges::any_of(options.environment.assignments, is_intels) ||
         std::ranges::any_of(options.programs, [&](const Program& program) {
           return std::ranges::any_of(program.environment.assignments, is_intels);
         });
}

// Where Hydra gives a bare host one rank in each round, Intel MPI gives it one for each core.
void fill_cores_as_intel_does(Options& options) {
  if (options.host_order != Options::HostOrder::round_list || options.has_machinefile ||
      !has_intel_variable(options))
    return;
  give_cores_to_bare_hosts(options.hostfile);
  for (Program& program : options.programs) give_cores_to_bare_hosts(program.hosts);
}

}  // namespace

std::optional<std::string> variable_in(const Options& options, const Program& program, const char* name) {
  const char* inherited = std::getenv(name);
  std::string value = inherited ? inherited : "";
  for (const EnvironmentOptions* environment : {&options.environment, &program.environment})
    for (const std::string& entry : environment->assignments)
      if (name_in(entry) == name) value = value_in(entry);
  return value.empty() ? std::nullopt : std::optional(value);
}

void apply_settings(Options& options) {
  add_variables(options);
  apply_equivalents(options, /*from_files=*/false);
  choose_pinnings(options);
  apply_equivalents(options, /*from_files=*/true);
  const auto per_host = strongest(options, "", "I_MPI_PERHOST");
  if (per_host && per_host->value != "allcores" && !is_decided(options, Options::Topic::ranks_per_host))
    as_if_typed(options, "-ppn", *per_host);
  choose_hosts(options);
  choose_launcher(options);
  keep_neighbours_together(options);
  fill_cores_as_intel_does(options);
  options.policy.threads_per_rank = threads_per_rank(options);
}

}  // namespace tessera::launcher
