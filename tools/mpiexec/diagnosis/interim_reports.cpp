#include "tools/mpiexec/diagnosis/interim_reports.hpp"

#include "core/base/immortal.hpp"
#include "core/mca/catalogue.hpp"
#include "core/mca/output_names.hpp"
#include "core/mca/parameters.hpp"
#include "core/mca/settings.hpp"
#include "core/os/symbols.hpp"
#include "frameworks/hook/hook.hpp"

namespace tessera::launcher {
namespace {

// The state of the hooks' services, which take no context argument.
struct Printing {
  JobNumber job = first_job;
  Words said;
  std::string last_result;
};

Printing& printing() {
  static Immortal<Printing> instance;
  return *instance;
}

const char* keep(std::string text) { return (printing().last_result = std::move(text)).c_str(); }

const char* output_file(const char* parameter) {
  const mca::Setting* file = mca::settings().find(parameter);
  if (file == nullptr || file->value.empty()) return nullptr;
  const JobNumber job = printing().job;
  return keep(job == first_job ? file->value : file_beside(file->value, fmt::format("job-{}", job)));
}

constexpr tessera_hook_services hook_services{
    .size = sizeof hook_services,
    .print = [](const char* text) { printing().said.push_back(with_sites_named(text)); },
    .is_first = nullptr,
    .output_file = output_file,
    .list_pending = nullptr,
    .mark_site = nullptr,
    .name_sites = [](const char* text) { return keep(with_sites_named(text)); },
    .has_interim_reports = nullptr};

}  // namespace

void InterimReports::add(JobNumber job, std::string reports) {
  if (reports.empty()) return;
  if (parts_.empty()) {
    load_parameters();
    hook::start_for_interim_reports(mca::listing_services(), hook_services);
  }
  std::vector<Part>& parts = parts_[job];
  Part part{std::move(reports), 1};
  for (; !parts.empty() && parts.back().ranks == part.ranks; parts.pop_back())
    part = {hook::merge_reports(parts.back().reports, part.reports), 2 * part.ranks};
  parts.push_back(std::move(part));
}

Words InterimReports::print() {
  for (const auto& [job, parts] : parts_) {
    std::string all;
    for (const Part& part : parts) all = hook::merge_reports(all, part.reports);
    printing().job = job;
    hook::print_reports(all, hook::printer_of_interim_reports);
  }
  return std::exchange(printing().said, {});
}

}  // namespace tessera::launcher
