#include "core/mca/open_mpi_names.hpp"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "core/base/text.hpp"

namespace tessera::mca {
namespace {

struct Alias {
  std::string_view framework, theirs, ours;
};
constexpr Alias aliases[] = {
    {"btl", "vader", "sm"},     {"coll", "han", "ml"}, {"bcol", "basesmuma", "sm"},
    {"bcol", "ptpcoll", "p2p"}, {"plm", "rsh", "ssh"},
};

// Open MPI 4's and PRRTE's names for what mpiexec reads.
constexpr std::pair<std::string_view, std::string_view> launch_parameters[] = {
    {"hwloc_base_binding_policy hwloc_default_binding_policy", "plm_bind_to"},
    {"rmaps_base_mapping_policy rmaps_default_mapping_policy", "plm_map_by"},
    {"rmaps_base_ranking_policy rmaps_default_ranking_policy", "plm_rank_by"},
    {"hwloc_base_cpu_list hwloc_base_cpu_set hwloc_default_cpu_list", "plm_cpu_set"},
    {"orte_default_hostfile prte_default_hostfile", "plm_hostfile"},
    {"orte_rankfile rmaps_rank_file_path", "plm_rankfile"},
    {"mca_base_env_list", "plm_environment"},
};

// Here `theirs` and `ours` are lists.
constexpr Alias absent_components[] = {
    {"accelerator", "rocm ze", ""},
    {"btl", "openib uct usnic ugni portals4 scif", "ucx ofi tcp"},
    {"btl", "smcuda", "sm"},
    {"plm", "alps isolated pals", "slurm ssh"},
    {"plm", "tm", "pbs ssh"},
    {"coll", "accelerator acoll adapt cuda fca ftagree hcoll libnbc monitoring portals4 self sm sync ucc xhc",
     ""},
    {"fs", "ufs gpfs ime lustre pvfs2", "posix nfs"},
    {"hook", "comm_method", ""},
    {"smsc", "xpmem knem accelerator", "cma"},
};

// Frameworks and projects. Each stands for itself and for every name that begins with it and "_".
constexpr std::string_view absent_families =
    "accelerator allocator atomic bml common dpm errmgr ess fbtl fcoll filem grpcomm hwloc if io iof "
    "memheap memory mpool mtl odls ompi oob op opal orte osc oshmem part patcher plm pmix pml prte prtedl "
    "ras rcache rmaps rml routed rtc sbgp schizo scoll sharedfp shmem smsc spml sshmem state topo vprotocol";

// Parameters in families that Tessera shares, where a misspelling must still be noticed.
constexpr std::string_view absent_parameters =
    "mca_base_component_show_load_errors mca_component_show_load_errors mca_base_env_list* mca_verbose "
    "mca_base_verbose mpi_yield_when_idle mpi_leave_pinned* mpi_warn_on_fork mpi_paffinity_alone "
    "mpi_preconnect_* mpi_show_* mpi_cuda_support mpi_abort_delay mpi_abort_print_stack mpi_param_check "
    "mpi_add_procs_cutoff mpi_oversubscribe mpi_keep_peer_hostnames mpi_event_tick_rate mpi_spc_* "
    "btl_base_warn_component_unused btl_base_include btl_base_exclude btl_*_exclusivity btl_*_flags "
    "btl_*_bandwidth btl_*_latency btl_*_max_send_size btl_*_rndv_eager_limit btl_*_free_list_* btl_*_rdma_* "
    "btl_sm_single_copy_mechanism btl_sm_backing_directory btl_sm_segment_size btl_sm_fbox_* "
    "btl_sm_use_knem btl_self_eager_limit btl_tcp_if_include btl_tcp_if_exclude btl_tcp_port_*_v[46] "
    "btl_tcp_sndbuf btl_tcp_rcvbuf btl_tcp_links btl_tcp_disable_family btl_tcp_progress_thread "
    "btl_ofi_mode btl_ofi_provider_* coll_tuned_use_dynamic_rules coll_tuned_dynamic_rules_filename "
    "coll_tuned_*_algorithm coll_tuned_*_algorithm_* coll_basic_crossover coll_ml_disable_*";

// Open MPI's algorithms in the order of their numbers, from 1. After a colon stands the nearest of Tessera's,
// if that has another name.
constexpr std::pair<std::string_view, std::string_view> algorithms[] = {
    {"barrier",
     "linear:direct double_ring:dissemination recursive_doubling:dissemination bruck:dissemination "
     "two_proc:direct tree:knomial"},
    {"bcast",
     "basic_linear:linear chain pipeline:chain split_binary_tree:binary_tree binary_tree binomial "
     "knomial scatter_allgather scatter_allgather_ring:scatter_ring"},
    {"gather", "basic_linear:linear binomial linear_sync:linear"},
    {"scatter", "basic_linear:linear binomial linear_nb:linear"},
    {"allgather", "linear:direct bruck recursive_doubling ring neighbor:ring two_proc:direct sparbit:bruck"},
    {"allgatherv", "default:direct bruck ring neighbor:ring two_proc:direct sparbit:bruck"},
    {"alltoall", "linear pairwise modified_bruck:bruck linear_sync:linear two_proc:pairwise"},
    {"alltoallv", "basic_linear:linear pairwise"},
    {"reduce",
     "linear chain:pipeline pipeline binary:pipeline binomial in-order_binary:binomial rabenseifner"},
    {"allreduce",
     "basic_linear:knomial nonoverlapping:knomial recursive_doubling ring segmented_ring:ring "
     "rabenseifner"},
    {"reduce_scatter_block",
     "basic_linear:knomial recursive_doubling:recursive_halving recursive_halving "
     "butterfly:recursive_halving"},
    {"reduce_scatter", "non-overlapping:knomial recursive_halving ring butterfly:recursive_halving"},
};

constexpr std::pair<std::string_view, std::string_view> verbosity_names[] = {
    {"none", "0"},  {"error", "0"},  {"component", "10"}, {"warn", "20"},
    {"info", "40"}, {"trace", "60"}, {"debug", "80"},     {"max", "100"},
};

bool in_family(std::string_view name, std::string_view family) {
  return remove_prefix(name, family) && (name.empty() || name.starts_with('_'));
}

bool matches(std::string_view pattern, std::string_view name) {
  return ::fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), 0) == 0;
}

// Tessera's own names, and mistakes, come back unchanged.
std::string algorithm_for(std::string_view open_mpis, const std::string& value) {
  const std::string name = lower_case(trim(value));
  const std::optional<std::int64_t> wanted = to_integer(name);
  int number = 0;
  for (const std::string_view entry : items(open_mpis, " ")) {
    const std::vector<std::string_view> names = split(entry, ':');
    if (++number == wanted || names.front() == name) return std::string(names.back());
  }
  // Later versions of Open MPI have more numbers.
  return wanted || name == "ignore" ? "auto" : value;
}

}  // namespace

std::optional<Setting> translate(Setting setting) {
  for (const Alias& alias : aliases) {
    std::string_view rest = setting.name;
    if (!remove_prefix(rest, fmt::format("{}_{}_", alias.framework, alias.theirs))) continue;
    setting.name = fmt::format("{}_{}_{}", alias.framework, alias.ours, rest);
    setting.open_mpis = true;
  }
  for (const auto& [theirs, ours] : launch_parameters)
    if (std::ranges::count(items(theirs, " "), setting.name) > 0) setting.name = ours;
  if (setting.name.ends_with("_base_verbose"))
    for (const auto& [name, level] : verbosity_names)
      if (setting.value == name) setting.value = level;
  if (setting.name.starts_with("coll_tuned_"))
    for (const auto& [operation, names] : algorithms)
      if (setting.name == fmt::format("coll_tuned_{}_algorithm", operation))
        setting.value = algorithm_for(names, setting.value);

  // That folder holds Open MPI's plugins, whose files are named like ours.
  if (setting.name == "mca_base_component_path" && setting.source == Source::open_mpi_environment)
    return std::nullopt;
  return setting;
}

bool concerns_launcher(std::string_view name) {
  return in_family(name, "plm") || in_family(name, "hwloc") || in_family(name, "rmaps") ||
         name == "prte_default_hostfile";
}

bool is_open_mpi_parameter(std::string_view name) {
  for (const std::string_view family : items(absent_families, " "))
    if (in_family(name, family)) return true;
  for (const Alias& absent : absent_components)
    for (const std::string_view component : items(absent.theirs, " "))
      if (in_family(name, fmt::format("{}_{}", absent.framework, component))) return true;
  return std::ranges::any_of(items(absent_parameters, " "),
                             [&](std::string_view pattern) { return matches(pattern, name); });
}

std::string_view component_alias(std::string_view framework, std::string_view name) {
  for (const Alias& alias : aliases)
    if (alias.framework == framework && alias.theirs == name) return alias.ours;
  return name;
}

bool means_no_component(std::string_view framework, std::string_view name) {
  return framework == "accelerator" && name == "null";
}

std::optional<std::vector<std::string_view>> stand_ins(std::string_view framework, std::string_view name) {
  for (const Alias& absent : absent_components)
    if (absent.framework == framework && std::ranges::count(items(absent.theirs, " "), name) > 0)
      return items(absent.ours, " ");
  return std::nullopt;
}

}  // namespace tessera::mca
