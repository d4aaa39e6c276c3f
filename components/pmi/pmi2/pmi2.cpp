// Joins a job by PMI-2, whose requests and replies are frames of "key=value;".
#include <cstdlib>
#include <span>

#include "../shared/connection.hpp"
#include "../shared/dynamic.hpp"
#include "../shared/store.hpp"

namespace tessera::pmi_wire {
namespace {

constexpr std::size_t longest_value = 1023;  // The protocol's, which no request reveals.

struct Job {
  int rank;
  std::string id;
  std::string attribute;
  bool is_spawned;
};
constinit Job* joined = nullptr;

// Every launcher speaks PMI-1, and one dies of PMI-2, so this needs a sign. Slurm's users ask for it by name.
bool is_offered() {
  if (const std::optional<int> version = number_in_environment("PMI_VERSION")) return *version == 2;
  return std::getenv("PMI_JOBID") && std::getenv("SLURM_STEP_NUM_TASKS") && !is_under_hydra();
}

Reply ask(const std::string& command, const std::string& fields = "") {
  return Connection::get().ask_by_frame(command, fields);
}

Reply ask_for(const std::string& key) {
  return ask("kvs-get", "jobid=" + joined->id + ";srcid=-1;key=" + key + ';');
}

Reply ask_for_attribute(const std::string& name) { return ask("info-getjobattr", "key=" + name + ';'); }

void greet(tessera_pmi_job& job) {
  Connection::get().agree_on_version(2, 0);
  std::string fields = "pmirank=" + std::to_string(job.rank) + ";threaded=FALSE;";
  if (const char* id = std::getenv("PMI_JOBID"); id && is_plain_key(id))
    fields.append("pmijobid=").append(id).append(";");
  const Reply welcome = ask("fullinit", fields);
  if (!welcome.succeeded()) throw Failure("the launcher refused this rank");
  job.rank = welcome.number("rank").value_or(job.rank);
  job.job_size = welcome.number("size").value_or(job.job_size);
  job.appnum = welcome.number("appnum").value_or(0);
  job.universe_size = ask_for_attribute("universeSize").number("value").value_or(0);

  const std::string id{ask("job-getid").find("jobid").value_or("")};
  if (id.size() >= sizeof job.name || id.find(';') != id.npos)
    throw Failure("the launcher gave the job no usable name");
  id.copy(job.name, id.size());
  job.longest_key = longest_whole_key - longest_key_prefix;
  job.longest_value = longest_value;
  joined =
      new Job{job.rank, id, {}, welcome.find("spawner-jobid") || number_in_environment("PMI_SPAWNED") == 1};
}

int join(tessera_pmi_job* job) {
  if (!job->requested && !is_offered()) return plugin::absent(job, "the launcher does not call for PMI-2");
  return Connection::join(job, greet);
}

void abort(int code) {
  guarded(false, [&] {
    // PMI-2's request has no status, and Hydra takes either kind at any time.
    if (is_under_hydra())
      Connection::get().send_line("cmd=abort exitcode=" + std::to_string(code));
    else
      Connection::get().send_frame("cmd=abort;isworld=TRUE;msg=status " + std::to_string(code) + ';');
    return true;
  });
}

int put(const char* key, const void* value, std::size_t bytes) {
  return guarded<int>(MPI_ERR_OTHER, [&] {
    const std::string text{static_cast<const char*>(value), bytes};
    return outcome_of(ask("kvs-put", "key=" + key_of(joined->rank, key) + ";value=" + text + ';'));
  });
}

int fence() {
  return guarded<int>(MPI_ERR_OTHER, [] {
    // Hydra answers PMI-2's fence at once and delays gets instead, at times for ever. PMI-1's is a real
    // barrier.
    if (is_under_hydra()) return outcome_of(Connection::get().ask_by_line("cmd=barrier_in", "barrier_out"));
    return outcome_of(ask("kvs-fence"));
  });
}

int get(int rank, const char* key, void* value, std::size_t* bytes) {
  return guarded<int>(MPI_ERR_OTHER,
                      [&] { return copy_value(ask_for(key_of(rank, key)), longest_value, value, bytes); });
}

const char* attribute(const char* name) {
  if (!is_plain_key(name)) return nullptr;
  return guarded<const char*>(nullptr,
                              [&] { return keep_value(ask_for_attribute(name), joined->attribute); });
}

std::string fields_of(const tessera_pmi_spawn& order) {
  std::string fields;
  const auto add = [&](const std::string& key, const std::string& value) {
    fields += key + '=' + value + ';';
  };
  add("ncmds", std::to_string(order.program_count));
  add("preputcount", "1");
  add("ppkey0", parent_key);
  add("ppval0", order.message);
  for (const tessera_pmi_program* program : std::span(order.programs, order.program_count)) {
    add("subcmd", program->command[0]);
    add("maxprocs", std::to_string(program->count));
    int arguments = 0;
    while (program->command[arguments + 1]) ++arguments;
    add("argc", std::to_string(arguments));
    for (int number = 0; number < arguments; ++number)
      add("argv" + std::to_string(number), program->command[number + 1]);
    const auto info = info_of(*program);
    add("infokeycount", std::to_string(info.size()));
    for (std::size_t number = 0; number < info.size(); ++number) {
      add("infokey" + std::to_string(number), info[number].first);
      add("infoval" + std::to_string(number), info[number].second);
    }
  }
  return fields;
}

int spawn(tessera_pmi_spawn* order) {
  if (is_under_hydra()) return spawn_by_lines(order);
  return outcome_of_spawn(order, [&] { return ask("spawn", fields_of(*order)); });
}

const char* parent_message() {
  if (!joined->is_spawned) return nullptr;
  return guarded<const char*>(nullptr, [] { return keep_value(ask_for(parent_key), joined->attribute); });
}

Reply ask_about(const char* command, const std::string& service, const std::string& more = "") {
  return ask(command, "name=" + service + ';' + more + "infokeycount=0;");
}

int publish_name(const char* service, const char* port) {
  return outcome_of_name(
      [&] { return ask_about("name-publish", service, std::string("port=") + port + ';'); });
}

int unpublish_name(const char* service, const char*) {
  return outcome_of_name([&] { return ask_about("name-unpublish", service); });
}

int look_up_name(const char* service, const char** port) {
  return outcome_of_name([&] { return ask_about("name-lookup", service); }, port);
}

void leave() {
  guarded(false, [] {
    Connection::get().stop_watching();
    return ask("finalize").succeeded();
  });
}

constexpr tessera_pmi table = [] {
  tessera_pmi made = plugin::pmi_table(join, abort);
  made.put = put;
  made.fence = fence;
  made.get = get;
  made.attribute = attribute;
  made.leave = leave;
  made.spawn = spawn;
  made.parent_message = parent_message;
  made.publish_name = publish_name;
  made.unpublish_name = unpublish_name;
  made.look_up_name = look_up_name;
  return made;
}();

}  // namespace
}  // namespace tessera::pmi_wire

TESSERA_COMPONENT(.framework = "pmi", .interface_version = TESSERA_PMI_VERSION, .name = "pmi2",
                  .description = "Joins a job by PMI-2, as under srun --mpi=pmi2", .priority = 70,
                  .interface = &tessera::pmi_wire::table,
                  .needed_when =
                      "environment:PMI_FD or environment:PMI_PORT or environment:MPIR_CVAR_PMI_VERSION=2")
