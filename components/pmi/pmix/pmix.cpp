// Joins a job through libpmix.
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <tessera/pmi.hpp>
#include <tessera/quiet_thread.hpp>
#include <utility>
#include <vector>

#include "../shared/inheritance.hpp"
#include "../shared/orphan.hpp"
#include "client.hpp"
#include "job_facts.hpp"
#include "lost_clients.hpp"

namespace tessera::pmix {
namespace {

using namespace pmi_shared;

constexpr std::size_t longest_key = 128;
constexpr std::size_t longest_value = std::size_t{64} << 10;
constexpr int seconds_to_get = 120;

// For the event handler, to which libpmix passes no context.
constinit std::atomic<bool> leaving = false;

struct Key {
  explicit Key(const char* key) { std::snprintf(text, sizeof text, "tessera.%s", key); }
  pmix_key_t text;
};

int outcome_of(const char* call, pmix_status_t status) {
  if (status == PMIX_SUCCESS) return MPI_SUCCESS;
  plugin::verbose(1, "%s failed: %s", call, PMIx_Error_string(status));
  return MPI_ERR_OTHER;
}

// The source is the side that was lost. A server that has lost this rank's previous program keeps that event,
// and tells the next one of it.
void on_lost_connection(std::size_t, pmix_status_t, const pmix_proc_t* source, pmix_info_t*, std::size_t,
                        pmix_info_t*, std::size_t, pmix_event_notification_cbfunc_fn_t done, void* context) {
  const bool is_own = source->rank == own_name.rank && std::strcmp(source->nspace, own_name.nspace) == 0;
  if (!leaving && !is_own) end_without_launcher(static_cast<int>(own_name.rank));
  if (done) done(PMIX_EVENT_ACTION_COMPLETE, nullptr, 0, nullptr, nullptr, context);
}

int connect(pmix_proc_t& self, tessera_pmi_job* job) {
  const plugin::BlockedSignals for_the_thread_of_libpmix;
  if (const pmix_status_t status = PMIx_Init(&self, nullptr, 0); status != PMIX_SUCCESS)
    return plugin::cannot_join(
        job,
        "pmi component pmix finds no PMIx server for PMIX_NAMESPACE=%.100s (%s). If that "
        "job is over, unset the PMIX_ variables.",
        std::getenv("PMIX_NAMESPACE"), PMIx_Error_string(status));
  own_name = self;
  pmix_status_t lost = PMIX_ERR_LOST_CONNECTION;
  const pmix_hdlr_reg_cbfunc_t registered = is_launched_by_open_mpi() ? hang_up_late : nullptr;
  PMIx_Register_event_handler(&lost, 1, nullptr, 0, on_lost_connection, registered, nullptr);
  return TESSERA_PMI_JOINED;
}

constexpr tessera_pmi table = plugin::pmi_table<Client>();

}  // namespace

int Client::join(tessera_pmi_job* job) {
  if (!std::getenv("PMIX_NAMESPACE") || !std::getenv("PMIX_RANK"))
    return plugin::absent(job, "no PMIx launcher has set PMIX_NAMESPACE and PMIX_RANK");
  if (job->started_by_rank || is_marked_as_taken("PMIX_NAMESPACE") || is_taken_by_ancestor("PMIX_NAMESPACE"))
    return decline_as_child(job);
  if (const int outcome = connect(self_, job); outcome != TESSERA_PMI_JOINED) return outcome;
  mark_as_taken("PMIX_NAMESPACE");

  const pmix_proc_t all = with_rank(self_, PMIX_RANK_WILDCARD);
  job->rank = static_cast<int>(self_.rank);
  job->job_size = job_size_ = number_about(all, PMIX_JOB_SIZE).value_or(0);
  job->universe_size = number_about(all, PMIX_UNIV_SIZE).value_or(0);
  job->appnum = number_about(self_, PMIX_APPNUM).value_or(0);
  job->longest_key = longest_key;
  job->longest_value = longest_value;
  job->store_outlives_program = 1;
  job->spawns_blindly = 1;
  std::snprintf(job->name, sizeof job->name, "%s", self_.nspace);
  return TESSERA_PMI_JOINED;
}

void Client::abort(int code) { PMIx_Abort(code, "the job was aborted", nullptr, 0); }

int Client::put(const char* key, const void* value, std::size_t bytes) {
  plugin::verbose(2, "request put %s", key);
  pmix_value_t given{};
  given.type = PMIX_BYTE_OBJECT;
  given.data.bo = {static_cast<char*>(const_cast<void*>(value)), bytes};
  return outcome_of("PMIx_Put", PMIx_Put(PMIX_GLOBAL, Key(key).text, &given));
}

// The fence collects the data on each host, because a server that fetches on demand keeps serving what it
// fetched first.
int Client::fence() {
  plugin::verbose(2, "request fence");
  if (!std::exchange(has_fenced_, true) && follows_program_ && server_has_lost_whole_host(self_))
    plugin::fatal(
        "the launcher takes rank %u and the other ranks of its host for dead since their previous MPI "
        "program, so this one cannot start. Start each program with an mpirun of its own, or use Tessera's "
        "mpiexec.",
        self_.rank);
  if (const int error = outcome_of("PMIx_Commit", PMIx_Commit())) return error;
  const std::vector<pmix_proc_t> all = all_ranks(self_, job_size_, follows_program_);
  return outcome_of("PMIx_Fence", PMIx_Fence(all.data(), all.size(), Directive(PMIX_COLLECT_DATA).get(), 1));
}

int Client::get(int rank, const char* key, void* value, std::size_t* bytes) {
  plugin::verbose(2, "request get %s of rank %d", key, rank);
  const pmix_proc_t owner = with_rank(self_, rank);
  pmix_value_t* answer = nullptr;
  // PRRTE may have to ask the owner's host, even after a fence, and would wait there for a key never put.
  Directive patience =
      owner.rank == self_.rank ? Directive(PMIX_IMMEDIATE) : Directive(PMIX_TIMEOUT, seconds_to_get);
  const pmix_status_t status = PMIx_Get(&owner, Key(key).text, patience.get(), 1, &answer);
  if (status == PMIX_ERR_NOT_FOUND) return MPI_ERR_NAME;
  if (const int error = outcome_of("PMIx_Get", status)) return error;
  const OwnedValue found(answer);
  if (owner.rank == self_.rank && !has_fenced_) follows_program_ = true;
  if (found->type != PMIX_BYTE_OBJECT || found->data.bo.size > longest_value) return MPI_ERR_TRUNCATE;
  *bytes = found->data.bo.size;
  std::memcpy(value, found->data.bo.bytes, *bytes);
  return MPI_SUCCESS;
}

const char* Client::attribute(const char* name) {
  const std::optional<std::string> text = attribute_of(self_, name);
  return text ? latest_text_.assign(*text).c_str() : nullptr;
}

void Client::process_sets(tessera_pmi_set_visitor* visit, void* context) const try {
  visit_process_sets(self_, visit, context);
} catch (const std::bad_alloc&) {
  plugin::fatal("no memory is left for the launcher's process sets");
}

void Client::leave() {
  leaving = true;
  outcome_of("PMIx_Finalize", PMIx_Finalize(nullptr, 0));
}

}  // namespace tessera::pmix

TESSERA_COMPONENT(.framework = "pmi", .interface_version = TESSERA_PMI_VERSION, .name = "pmix",
                  .description = "Joins a job by PMIx, as under srun --mpi=pmix and Open MPI's mpirun",
                  .priority = 50, .interface = &tessera::pmix::table,
                  .needed_when = "environment:PMIX_RANK or environment:MPIR_CVAR_PMI_VERSION=x")
