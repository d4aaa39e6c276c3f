#include "tools/mpiexec/cli/flags.hpp"

#include <unistd.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/nearest.hpp"
#include "core/mca/open_mpi_names.hpp"
#include "core/report/initial_errhandler.hpp"
#include "tools/mpiexec/cli/intel_pinning.hpp"
#include "tools/mpiexec/cli/output_options.hpp"

namespace tessera::launcher {
namespace {

using enum Flag::Takes;
using Topic = Options::Topic;

template <typename T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

void ignore(const FlagUse&) {}

void decline(const FlagUse& use) {
  refuse("{} is an option of another launcher, which Tessera does not have. Leave it out.", use.name);
}

void set_parameter(const FlagUse& use, const std::string& name, const std::string& setting) {
  use.job.parameters.command_line.emplace_back(name, setting);
}

void assign(const FlagUse& use, EnvironmentOptions& environment) {
  const std::string entry = use.values.size() == 2 ? use.values[0] + '=' + use.values[1] : use.value();
  if (entry.starts_with('=')) refuse("{} needs the name of a variable.", use.name);
  environment.assignments.push_back(entry);
}

// Before the first program it is for the whole job, and before a later one for that program.
void export_variable(const FlagUse& use) {
  EnvironmentOptions& environment = use.job.programs.empty() ? use.job.environment : use.program.environment;
  if (use.value().find('=') != std::string::npos)
    assign(use, environment);
  else
    environment.passed.push_back(use.value());
}

void inherit_only(const FlagUse& use, EnvironmentOptions& environment) {
  environment.inherit_all = false;
  append(environment.passed, words_of(use.value(), ","));
}

// Open MPI and Hydra both have -host, -hostfile and -machinefile, and order the ranks differently.
void choose_host_order(const FlagUse& use) {
  const std::string_view name = std::string_view(use.name).substr(use.name.find_first_not_of('-'));
  const bool is_hydras = name == "f" || name == "hosts" || use.launcher_name == "mpiexec.hydra" ||
                         (use.name == "-machinefile" && use.launcher_name != "orterun");
  if (is_hydras) use.job.host_order = std::max(use.job.host_order, Options::HostOrder::round_list);
  use.job.has_machinefile |= name == "machinefile";
}

void add_hosts(const FlagUse& use) {
  choose_host_order(use);
  append(use.program.hosts, parse_host_list(use.value(), use.name));
}

void add_hostfile(const FlagUse& use) {
  choose_host_order(use);
  append(use.job.hostfile, read_hostfile(use.value()));
}

void choose_binding(const FlagUse& use) {
  parse_bind_to(use.value(), use.job.policy);
  use.job.binds_as_open_mpi = use.name.starts_with("--") && use.launcher_name != "mpiexec.hydra";
}

// Intel's -binding has keys and values, and Hydra's is an older name of -bind-to.
void choose_binding_or_pinning(const FlagUse& use) {
  if (use.value().find('=') != std::string::npos) {
    append(use.job.environment.assignments, pinning_variables(use.value()));
  } else {
    parse_bind_to(use.value(), use.job.policy);
    use.job.decided.insert(Topic::binding);
  }
}

// Some of its words concern the hosts, and a file's name keeps its case.
void choose_mapping(const FlagUse& use) {
  std::string rest = use.value().starts_with(':') ? ":" : "";
  std::string file;
  bool wants_rankfile = false;
  for (const std::string& word : words_of(use.value(), ":")) {
    const std::string key = lower_case(word);
    if (key.starts_with("file="))
      file = word.substr(key.find('=') + 1);
    else if (key == "rankfile")
      wants_rankfile = true;
    else if (key == "seq")
      use.job.host_order = Options::HostOrder::by_lines;
    else if (key == "nolocal")
      use.job.avoids_this_host = true;
    else
      rest += word + ':';
  }
  const bool has_own_mapper = wants_rankfile || use.job.host_order == Options::HostOrder::by_lines;
  if (wants_rankfile ? file.empty() : !file.empty() && !has_own_mapper)
    refuse("{} {}: write rankfile:file=FILE, or seq:file=FILE.", use.name, use.value());
  if (wants_rankfile)
    use.job.rankfile = read_rankfile(file);
  else if (!file.empty())
    use.job.hostfile = read_hostfile(file);
  if (use.value().empty() || !words_of(rest, ":").empty())
    parse_map_by(has_own_mapper ? ':' + rest : rest, use.job.policy);
}

void choose_display(const FlagUse& use) {
  for (const std::string& word : words_of(lower_case(use.value()), ",")) {
    if (word.starts_with("alloc"))
      use.job.report_allocation = true;
    else if (word.starts_with("map") || word.starts_with("bind"))
      use.job.report_bindings = true;
    else
      refuse("{} does not know \"{}\". It takes allocation, map and bindings.", use.name, word);
  }
}

void place_per(const FlagUse& use, Level level, int ranks) {
  use.job.policy.map_by = level;
  use.job.policy.ranks_per_object = ranks;
}

void choose_input(const FlagUse& use) {
  if (use.value() == "none" || use.value() == "all")
    use.job.input_rank = use.value() == "all" ? Options::all_ranks : Options::no_rank;
  else
    use.job.input_rank = to_count(use.value(), use.name + ", unless it is \"all\" or \"none\",", 0);
}

void choose_universe(const FlagUse& use) {
  const std::string word = lower_case(use.value());
  use.job.universe_size = word == "system" || word == "infinite" ? 0 : to_count(use.value(), use.name);
}

void choose_launcher(const FlagUse& use) {
  const Words known{"fork", "ssh", "rsh",  "slurm",   "ll",   "lsf",
                    "sge",  "pbs", "srun", "blaunch", "qrsh", "pbsdsh"};
  if (std::ranges::find(known, use.value()) == known.end())
    refuse("{} does not know \"{}\".{} On one host, leave it out.", use.name, use.value(),
           suggestion(use.value(), known));
  use.job.launcher = use.value();
}

// At a terminal, what the user types goes to gdb.
void choose_debugged_ranks(const FlagUse& use) {
  Debugging& debugging =
      use.job.debugging = {.all = use.value() == "all", .is_interactive = ::isatty(STDIN_FILENO) != 0};
  try {
    if (!debugging.all) debugging.ranks = parse_cpu_list(use.value(), use.name);
  } catch (const Refusal&) {
    refuse("{} takes ranks before the program, such as 0, 2-3 or all, and not \"{}\".", use.name,
           use.value());
  }
  if (debugging.is_interactive)
    use.job.input_rank = debugging.ranks.size() == 1 ? debugging.ranks[0] : Options::all_ranks;
}

void choose_fault_tolerance(const FlagUse& use) {
  const std::string word = lower_case(use.value());
  const bool on = word == "ulfm" || word == "mpi" || word == "yes" || word == "true";
  if (!on && word != "no" && word != "false")
    refuse("{} takes ulfm or no, not \"{}\".", use.name, use.value());
  set_parameter(use, "mpi_ft_enable", on ? "1" : "0");
}

void choose_initial_errhandler(const FlagUse& use) try {
  use.program.environment.assignments.push_back(initial_errhandler_entry(use.value(), use.name));
} catch (const Error& error) {
  refuse("{}.", error.what());
}

constexpr Flag flags[] = {
    {"--help -h", nothing, [](const FlagUse& use) { use.job.action = Options::Action::help; }},
    {"--version -V -info", nothing, [](const FlagUse& use) { use.job.action = Options::Action::version; }},

    // Programs
    {"-n -np -c", value, [](const FlagUse& use) { use.program.ranks = to_count(use.value(), use.name); }},
    {"--wdir -wd", value, [](const FlagUse& use) { use.program.working_directory = use.value(); }},
    {"--path", value, [](const FlagUse& use) { use.program.search_path = use.value(); }},
    {"--initial-errhandler", value, choose_initial_errhandler},
    {"--app -configfile", app_file, ignore},

    // Hosts
    {"--host -H -hosts", value, add_hosts},
    {"--hostfile -f -machinefile --default-hostfile", value, add_hostfile},
    {"--rankfile -rf", value, [](const FlagUse& use) { use.job.rankfile = read_rankfile(use.value()); },
     Topic::mapping},
    {"-rankmap", value, [](const FlagUse& use) { use.job.rankfile = parse_rank_map(use.value(), use.name); },
     Topic::mapping},
    {"--nolocal -skip-launch-node", nothing, [](const FlagUse& use) { use.job.avoids_this_host = true; }},
    {"-usize", value, choose_universe},
    {"-launcher -bootstrap -r", value, choose_launcher},
    {"-launcher-exec -bootstrap-exec", value,
     [](const FlagUse& use) { set_parameter(use, "plm_ssh_agent", use.value()); }},
    {"--prefix", value,
     [](const FlagUse& use) { use.job.remote_prefix = absolute_path(use.value(), use.name); }},
    {"-iface", value,
     [](const FlagUse& use) {
       use.job.parameters.computed_defaults.emplace_back("btl_tcp_if_include", use.value());
     }},

    // Placement
    {"-N -ppn --npernode -perhost -grr", value,
     [](const FlagUse& use) { use.job.policy.ranks_per_host = to_count(use.value(), use.name); },
     Topic::ranks_per_host},
    {"--pernode", nothing, [](const FlagUse& use) { use.job.policy.ranks_per_host = 1; },
     Topic::ranks_per_host},
    {"--npersocket", value,
     [](const FlagUse& use) { place_per(use, Level::package, to_count(use.value(), use.name)); },
     Topic::mapping},
    {"--map-by", value, choose_mapping, Topic::mapping},
    {"--ppr", value, [](const FlagUse& use) { parse_map_by("ppr:" + use.value(), use.job.policy); },
     Topic::mapping},
    {"--bynode -rr", nothing, [](const FlagUse& use) { parse_map_by("node", use.job.policy); },
     Topic::mapping},
    {"--byslot", nothing, [](const FlagUse& use) { parse_map_by("slot", use.job.policy); }, Topic::mapping},
    {"--bycore", nothing, [](const FlagUse& use) { parse_map_by("core", use.job.policy); }, Topic::mapping},
    {"--bysocket", nothing, [](const FlagUse& use) { parse_map_by("socket", use.job.policy); },
     Topic::mapping},
    {"--rank-by", value, [](const FlagUse& use) { parse_rank_by(use.value(), use.job.policy); },
     Topic::ranking},
    {"--bind-to", value, choose_binding, Topic::binding},
    {"-binding", value, choose_binding_or_pinning},
    {"--bind-to-core", nothing, [](const FlagUse& use) { use.job.policy.bind_to = Level::core; },
     Topic::binding},
    {"--bind-to-socket", nothing, [](const FlagUse& use) { use.job.policy.bind_to = Level::package; },
     Topic::binding},
    {"--bind-to-none", nothing, [](const FlagUse& use) { use.job.policy.bind_to = Level::host; },
     Topic::binding},
    {"--cpu-set --cpu-list", value,
     [](const FlagUse& use) { use.job.policy.cpu_set = parse_cpu_list(use.value(), use.name); },
     Topic::cpu_set},
    {"--cpus-per-proc --cpus-per-rank", value,
     [](const FlagUse& use) { use.job.policy.cpus_per_rank = to_count(use.value(), use.name); },
     Topic::binding},
    {"--gpus-per-proc", value,
     [](const FlagUse& use) {
       // Hydra's "auto" is its default too.
       use.job.gpus_per_rank = lower_case(use.value()) == "auto" ? 0 : to_count(use.value(), use.name);
     }},
    {"--use-hwthread-cpus", nothing, [](const FlagUse& use) { use.job.policy.unit = Level::hwthread; }},
    {"--nooversubscribe", nothing, [](const FlagUse& use) { use.job.policy.may_oversubscribe = false; }},
    {"--report-bindings --display-map --display-devel-map -print-rank-map", nothing,
     [](const FlagUse& use) { use.job.report_bindings = true; }},
    {"--display-allocation --display-devel-allocation", nothing,
     [](const FlagUse& use) { use.job.report_allocation = true; }},
    {"--display", value, choose_display},
    {"--dry-run --do-not-launch", nothing,
     [](const FlagUse& use) { use.job.action = Options::Action::dry_run; }},

    // Environment
    {"-x", value, export_variable},
    {"-genv", assignment, [](const FlagUse& use) { assign(use, use.job.environment); }},
    {"-genvall", nothing, [](const FlagUse& use) { use.job.environment.inherit_all = true; }},
    {"-genvnone", nothing, [](const FlagUse& use) { use.job.environment.inherit_all = false; }},
    {"-genvlist", value, [](const FlagUse& use) { inherit_only(use, use.job.environment); }},
    {"-env", assignment, [](const FlagUse& use) { assign(use, use.program.environment); }},
    {"-envall", nothing, [](const FlagUse& use) { use.program.environment.inherit_all = true; }},
    {"-envnone", nothing, [](const FlagUse& use) { use.program.environment.inherit_all = false; }},
    {"-envlist", value, [](const FlagUse& use) { inherit_only(use, use.program.environment); }},
    {"--no-drop-in", nothing, [](const FlagUse& use) { use.job.environment.uses_drop_ins = false; }},

    // Parameters
    {"--mca --gmca", pair, [](const FlagUse& use) { set_parameter(use, use.values[0], use.values[1]); }},
    {"--prtemca", pair,
     [](const FlagUse& use) {
       if (mca::concerns_launcher(use.values[0])) set_parameter(use, use.values[0], use.values[1]);
     }},
    {"--tune -am", value, [](const FlagUse& use) { use.job.parameters.tune_files.push_back(use.value()); }},
    {"--with-ft", value, choose_fault_tolerance},
    {"--enable-recovery -disable-auto-cleanup", nothing,
     [](const FlagUse& use) { set_parameter(use, "mpi_ft_enable", "1"); }},
    {"--encrypt", nothing, [](const FlagUse& use) { set_parameter(use, "mpi_encrypt", "1"); }},
    {"--explain -prot", nothing, [](const FlagUse& use) { set_parameter(use, "mpi_explain", "1"); }},
    {"--memory-alloc-kinds", value,
     [](const FlagUse& use) { set_parameter(use, "mpi_memory_alloc_kinds", use.value()); }},
    {"--check -check_mpi", nothing, [](const FlagUse& use) { set_parameter(use, "mpi_check", "1"); }},
    {"--profile", nothing, [](const FlagUse& use) { set_parameter(use, "mpi_profile", "1"); }},
    {"--report", value,
     [](const FlagUse& use) { set_parameter(use, "mpi_report", absolute_path(use.value(), use.name)); }},
    {"--gdb", value, choose_debugged_ranks},
    {"--get-stack-traces", nothing, [](const FlagUse& use) { use.job.shows_stacks = true; }},
    {"--trace", value,
     [](const FlagUse& use) { set_parameter(use, "mpi_trace", absolute_path(use.value(), use.name)); }},

    // Input, output and time
    {"--stdin -s", value, choose_input},
    {"--tag-output", nothing, [](const FlagUse& use) { use.job.output.has_open_mpi_tag = true; }},
    {"-l -prepend-rank", nothing, [](const FlagUse& use) { use.job.output.label = "[%r] "; }},
    {"-prepend-pattern", value, [](const FlagUse& use) { use.job.output.label = use.value(); }},
    {"-outfile-pattern", value, [](const FlagUse& use) { use.job.output.file_patterns[0] = use.value(); }},
    {"-errfile-pattern", value, [](const FlagUse& use) { use.job.output.file_patterns[1] = use.value(); }},
    {"--timestamp-output -prepend-timestamp", nothing,
     [](const FlagUse& use) { use.job.output.timestamps = true; }},
    {"--merge-stderr-to-stdout", nothing, [](const FlagUse& use) { use.job.output.merge_errors = true; }},
    {"--output-filename --output-directory", value,
     [](const FlagUse& use) { parse_output_folder(use.value(), use.name, use.job.output); }},
    {"--output", value, [](const FlagUse& use) { parse_output(use.value(), use.name, use.job.output); }},
    {"--timeout", value,
     [](const FlagUse& use) { use.job.timeout_seconds = parse_timeout(use.value(), use.name); }},

    // Accepted and ignored, since scripts written for other launchers have them.
    {"--oversubscribe --allow-run-as-root --quiet -q --report-state-on-timeout", nothing, ignore},
    {"-v --verbose -d --debug-daemons --leave-session-attached --show-progress --output-proctable", nothing,
     ignore},
    {"--noprefix --novm --do-not-resolve --disable-recovery --report-child-jobs-separately", nothing, ignore},
    {"-print-all-exitcodes -disable-x -disable-hostname-propagation -pmi-port -silent-abort -hybrid-hosts",
     nothing, ignore},
    {"-rmk -demux -topolib -localhost --personality --max-vm-size", value, ignore},
    {"--pmixmca", pair, ignore},

    // Refused by name, since each would change what runs, or where.
    {"--preload-binary --xml --debug -tv --dvm --continuous --index-argv-by-rank --set-cwd-to-session-dir",
     nothing, decline},
    {"-enable-x -aps -mps", nothing, decline},
    {"--preload-files --xterm --xml-file --debugger --launch-agent --max-restarts --cartofile --report-pid",
     value, decline},
    {"--ompi-server --runtime-options -nameserver -order-nodes -membind -gtool -gtoolfile -hosts-group "
     "-cpu-bind",
     value, decline},
};

std::string_view without_dashes(std::string_view name) { return name.substr(name.starts_with("--") ? 2 : 1); }

struct Spellings {
  Spellings() {
    for (const Flag& flag : flags) {
      for (std::string& name : words_of(flag.names, " ")) {
        meanings.push_back(&flag);
        bare_names.emplace_back(without_dashes(name));
        names.push_back(std::move(name));
      }
    }
  }

  Words names;
  Words bare_names;
  std::vector<const Flag*> meanings;
};

}  // namespace

const Flag& find_flag(std::string_view typed) {
  static const Spellings all;
  const auto& [spellings, bare_names, meanings] = all;
  if (const auto found = std::ranges::find(bare_names, without_dashes(typed)); found != bare_names.end())
    return *meanings[found - bare_names.begin()];
  const auto nearest = std::ranges::find(bare_names, nearest_name(without_dashes(typed), bare_names));
  if (nearest == bare_names.end())
    refuse("unknown option \"{}\". \"mpiexec --help\" lists the options.", typed);
  refuse("unknown option \"{}\". Did you mean \"{}\"?", typed, spellings[nearest - bare_names.begin()]);
}

std::string_view help_text() {
  return R"(Usage: mpiexec [OPTION...] PROGRAM [ARGUMENT...] [: [OPTION...] PROGRAM...]
Runs an MPI job. Open MPI's, MPICH's and Intel MPI's spellings work too.
  -n, -np N            N ranks of this program (default: one per slot or core)
  -N, -ppn N           N ranks per host
  -H, --host LIST      hosts, as NAME[:SLOTS],...;  also --hostfile, -f FILE
  --wdir FOLDER        where this program runs
  -x NAME[=VALUE]      set a variable; also -genv and -env NAME VALUE
  --app FILE           read the programs from FILE, one per line
  --map-by OBJECT      core, numa, package, ppr:N:OBJECT; add :PE=N for N cores
  --bind-to OBJECT     none, hwthread, core, numa...; also --gpus-per-proc N
  --rank-by HOW, --cpu-set LIST, --rankfile FILE, --report-bindings, --dry-run
  --tag-output, -l     begin each line with its rank; also --timestamp-output
  --output-filename D  copy each rank's output to files in the folder D
  --stdin RANK         who reads standard input: a rank (default 0), all, none
  --timeout SECONDS    show where ranks are (--get-stack-traces), then end all
  --mca NAME VALUE     set a parameter (see tessera_info); also --tune FILE
  --with-ft ulfm       let the job go on when ranks die
  --encrypt            put all traffic between hosts under TLS
  --explain            tell which components ran, and why
  --check              find mistakes in the use of MPI; also --gdb RANKS
  --profile            tell where the time goes; --report FILE.html as a page
  --trace FILE         write a timeline that Perfetto opens
  --initial-errhandler NAME, --memory-alloc-kinds LIST, --help, --version
Ctrl-\ shows where each rank is, and lets the job go on.
)";
}

}  // namespace tessera::launcher
