#include "frameworks/pmi/selection.hpp"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "core/base/error.hpp"
#include "core/mca/explain.hpp"
#include "core/os/installation.hpp"
#include "frameworks/pmi/launcher.hpp"

namespace tessera::pmi {
namespace {

constexpr Framework framework{"pmi", TESSERA_PMI_VERSION};
constexpr const char* version_variable = "MPIR_CVAR_PMI_VERSION";

// The component that MPICH's variable asks for, if any. A list in the parameter "pmi" overrules it.
std::string_view forced_component(const std::vector<Component>& components) {
  const char* value = std::getenv(version_variable);
  const auto is_listed = [](const Component& component) { return framework.requested(component.name); };
  if (!value || *value == '\0' || std::ranges::any_of(components, is_listed)) return "";
  const std::string_view version = value;
  if (version == "1") return "pmi1";
  if (version == "2") return "pmi2";
  if (version == "x") return "pmix";
  fail(MPI_ERR_ARG, "{} is \"{}\", but must be 1, 2 or x", version_variable, version);
}

[[noreturn]] void refuse(std::string_view forced, bool any_listed, const std::string& absences) {
  if (const std::string lack = lack_of_installation(); !lack.empty())
    fail(MPI_ERR_OTHER, "there is no plugin to start this process with, since {}.", lack);
  if (!forced.empty())
    fail(MPI_ERR_OTHER,
         "{} asks for the pmi component {}, which {}. Unset it, and the component that suits the launcher is "
         "used.",
         version_variable, forced,
         absences.empty() ? "is not installed, or is excluded by the parameter pmi"
                          : fmt::format("has no server here ({})", absences));
  if (any_listed)
    fail(MPI_ERR_OTHER,
         "no component that the parameter pmi asks for has a server here ({}). Unset it, and the one that "
         "suits the launcher is used: \"native\" under mpiexec, \"singleton\" without one.",
         absences);
  fail(
      MPI_ERR_OTHER,
      "no pmi component can start this process: it needs \"native\" under mpiexec and \"singleton\" without. "
      "Check the parameters pmi and mca_base_component_path with tessera_info.");
}

int ask_to_join(const Component& component, tessera_pmi_job& job) {
  const auto& table = component.interface<tessera_pmi>();
  if (table.size < offsetof(tessera_pmi, abort) || table.join == nullptr)
    reject_component(component.name, "has no join, or a table whose size does not cover it");
  job.instance = nullptr;
  job.problem[0] = '\0';
  const int outcome = table.join(&job);
  job.problem[sizeof job.problem - 1] = '\0';
  if (outcome == TESSERA_PMI_JOINED || outcome == TESSERA_PMI_ABSENT) return outcome;
  if (outcome != TESSERA_PMI_FAILED)
    reject_component(component.name,
                     fmt::format("returns {} from join, which pmi.h does not define", outcome));
  if (job.problem[0] == '\0') reject_component(component.name, "fails to join, and gives no cause");
  fail(MPI_ERR_OTHER, "{}", job.problem);
}

}  // namespace

const Component& join(const tessera_services& services, tessera_pmi_job& job) {
  job = {};
  job.size = sizeof job;
  job.job_size = 1;
  job.universe_size = 1;
  job.memory = -1;
  job.prefix = installation_prefix().c_str();

  const std::vector<Component>& components = framework.open(services);
  std::string_view forced = forced_component(components);
  const Component* chosen = nullptr;
  bool any_listed = false;
  std::string absences;
  for (const Component& component : components) {
    if (job.started_by_rank) forced = "";  // The variable was meant for the rank.
    if (chosen || (!forced.empty() && forced != component.name)) {
      explain::lost("pmi", component.name,
                    chosen ? fmt::format("not asked, since {} joined the job", chosen->name)
                           : fmt::format("not asked, since {} names another", version_variable));
      continue;
    }
    any_listed |= framework.requested(component.name);
    job.requested = !forced.empty() || framework.requested(component.name);
    if (ask_to_join(component, job) == TESSERA_PMI_JOINED) {
      chosen = &component;
      continue;
    }
    const char* reason = job.problem[0] != '\0' ? job.problem : "its launcher did not start this process";
    explain::lost("pmi", component.name, reason);
    absences += fmt::format("{}{}: {}", absences.empty() ? "" : "; ", component.name, reason);
  }
  if (!chosen) refuse(forced, any_listed, absences);
  return *chosen;
}

}  // namespace tessera::pmi
