#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <tessera/pmi.hpp>
#include <vector>

#include "../shared/inheritance.hpp"
#include "client.hpp"

namespace tessera::pmix {
namespace {

// Its value is a plus sign and the message. Not every server tells a job that it has a parent.
constexpr const char* parent_variable = "TESSERA_PARENT";

// For the event handler, to which libpmix passes no context.
void (*report_death)(int32_t) = nullptr;

class InfoList {
 public:
  InfoList() = default;
  ~InfoList() {
    for (pmix_info_t& item : items_) PMIX_INFO_DESTRUCT(&item);
  }
  InfoList(const InfoList&) = delete;
  InfoList& operator=(const InfoList&) = delete;

  void set(const char* key, const char* text) {
    for (const pmix_info_t& item : items_)
      if (std::strcmp(item.key, key) == 0) return;
    PMIx_Info_load(&items_.emplace_back(), key, text, PMIX_STRING);
  }
  pmix_info_t* data() { return items_.empty() ? nullptr : items_.data(); }
  std::size_t size() const { return items_.size(); }

 private:
  std::vector<pmix_info_t> items_;
};

// libpmix may grow these lists, so they must come from malloc.
char** copy_of(const char* const* texts, const char* one_more = nullptr) {
  std::size_t count = 0;
  while (texts[count]) ++count;
  auto** copy = static_cast<char**>(std::calloc(count + 2, sizeof(char*)));
  if (!copy) plugin::fatal("no memory is left to spawn with");
  for (std::size_t index = 0; index < count; ++index) copy[index] = ::strdup(texts[index]);
  if (one_more) copy[count] = ::strdup(one_more);
  return copy;
}

void take_hints(const char* const* hints, InfoList& for_program, InfoList& for_job) {
  for (; *hints; hints += 2) {
    const std::string_view key = hints[0];
    if (key == "host") for_program.set(PMIX_HOST, hints[1]);
    if (key == "hostfile") for_program.set(PMIX_HOSTFILE, hints[1]);
    if (key == "add-host") for_program.set(PMIX_ADD_HOST, hints[1]);
    if (key == "add-hostfile") for_program.set(PMIX_ADD_HOSTFILE, hints[1]);
    if (key == "map_by") for_job.set(PMIX_MAPBY, hints[1]);
    if (key == "bind_to") for_job.set(PMIX_BINDTO, hints[1]);
  }
}

// A key cannot be empty or long.
std::string key_of(const std::string& service) {
  if (!service.empty() && service.size() < PMIX_MAX_KEYLEN && !service.starts_with("pmix")) return service;
  return "tessera." + std::to_string(std::hash<std::string>()(service));
}

int outcome_of_name(pmix_status_t status) {
  if (status == PMIX_SUCCESS) return MPI_SUCCESS;
  if (status == PMIX_ERR_NOT_FOUND || status == PMIX_ERR_DUPLICATE_KEY) return MPI_ERR_NAME;
  plugin::verbose(1, "a request about a name failed: %s", PMIx_Error_string(status));
  return MPI_ERR_OTHER;
}

void on_death(std::size_t, pmix_status_t, const pmix_proc_t*, pmix_info_t* details, std::size_t count,
              pmix_info_t*, std::size_t, pmix_event_notification_cbfunc_fn_t done, void* context) {
  for (const pmix_info_t& detail : std::span(details, count)) {
    if (std::strcmp(detail.key, PMIX_EVENT_AFFECTED_PROC) != 0 || detail.value.type != PMIX_PROC) continue;
    const pmix_proc_t* process = detail.value.data.proc;
    if (process && std::strcmp(process->nspace, own_name.nspace) == 0)
      report_death(static_cast<int32_t>(process->rank));
  }
  if (done) done(PMIX_EVENT_ACTION_COMPLETE, nullptr, 0, nullptr, nullptr, context);
}

}  // namespace

int Client::spawn(tessera_pmi_spawn* order) noexcept {
  const std::string message = std::string(parent_variable).append("=+").append(order->message);
  std::vector<pmix_app_t> programs(order->program_count);
  std::vector<InfoList> for_programs(programs.size());
  InfoList for_job;
  for (std::size_t index = 0; index < programs.size(); ++index) {
    const tessera_pmi_program& wanted = *order->programs[index];
    take_hints(wanted.hints, for_programs[index], for_job);
    programs[index] = {.cmd = ::strdup(wanted.command[0]),
                       .argv = copy_of(wanted.command),
                       .env = copy_of(wanted.environment, message.c_str()),
                       .cwd = ::strdup(wanted.folder),
                       .maxprocs = wanted.count,
                       .info = for_programs[index].data(),
                       .ninfo = for_programs[index].size()};
  }
  for_job.set(PMIX_MAPBY, "slot:OVERSUBSCRIBE");
  for_job.set(PMIX_BINDTO, "none");

  pmix_nspace_t job = {};
  const pmix_status_t status =
      PMIx_Spawn(for_job.data(), for_job.size(), programs.data(), programs.size(), job);
  for (pmix_app_t& program : programs) {
    program.info = nullptr;
    program.ninfo = 0;
    PMIX_APP_DESTRUCT(&program);
  }
  if (status == PMIX_SUCCESS) return MPI_SUCCESS;
  std::snprintf(
      order->problem, sizeof order->problem, "the launcher's PMIx server did not spawn: %s.%s",
      PMIx_Error_string(status),
      std::getenv("SLURM_STEP_NUM_TASKS") ? " Slurm's cannot; use Tessera's mpiexec in the allocation." : "");
  return MPI_ERR_SPAWN;
}

// The variable is marked, so that jobs which this rank starts with another launcher do not take it as theirs.
const char* Client::parent_message() {
  const char* value = std::getenv(parent_variable);
  if (!value || *value != '+') return nullptr;
  pmi_shared::mark_as_taken(parent_variable);
  return value + 1;
}

int Client::publish_name(const char* service, const char* port) {
  return outcome_of_name(PMIx_Publish(Directive(key_of(service).c_str(), port).get(), 1));
}

int Client::unpublish_name(const char* service, const char*) {
  std::string key = key_of(service);
  char* keys[] = {key.data(), nullptr};
  return outcome_of_name(PMIx_Unpublish(keys, nullptr, 0));
}

int Client::look_up_name(const char* service, const char** port) {
  pmix_pdata_t found{};
  key_of(service).copy(found.key, PMIX_MAX_KEYLEN);
  int outcome = outcome_of_name(PMIx_Lookup(&found, 1, nullptr, 0));
  if (outcome == MPI_SUCCESS && (found.value.type != PMIX_STRING || !found.value.data.string))
    outcome = MPI_ERR_NAME;
  if (outcome == MPI_SUCCESS) latest_text_ = found.value.data.string;
  PMIX_PDATA_DESTRUCT(&found);
  *port = latest_text_.c_str();
  return outcome;
}

void Client::watch_deaths(void (*report)(int32_t)) {
  report_death = report;
  pmix_status_t events[] = {PMIX_ERR_PROC_ABORTED, PMIX_ERR_PROC_ABORTED_BY_SIG, PMIX_ERR_PROC_TERM_WO_SYNC,
                            PMIX_ERR_EXIT_NONZERO_TERM};
  PMIx_Register_event_handler(events, std::size(events), nullptr, 0, on_death, nullptr, nullptr);
}

}  // namespace tessera::pmix
