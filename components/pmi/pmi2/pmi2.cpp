// Joins a job by PMI-2, whose requests and replies are frames of "key=value;".
#include <cstdlib>
#include <span>

#include "../shared/wire_client.hpp"

namespace tessera::pmi_wire {
namespace {

constexpr std::size_t longest_value = 1023;  // The protocol's limit; no request tells it.

// Every launcher speaks PMI-1, and a PMI-2 request crashes one of them, so the launcher must announce PMI-2.
// Slurm's users ask for it with --mpi=pmi2.
bool is_offered() {
  if (const std::optional<int> version = number_in_environment("PMI_VERSION")) return *version == 2;
  return std::getenv("PMI_JOBID") && std::getenv("SLURM_STEP_NUM_TASKS") && !is_under_hydra();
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

class Client : public WireClient {
 public:
  int join(tessera_pmi_job* job) {
    if (!job->requested && !is_offered()) return plugin::absent(job, "the launcher does not call for PMI-2");
    return connection_.join(job, [&] { greet(*job); });
  }

  // PMI-2's request has no status, and Hydra takes PMI-1's at any time.
  void abort(int code) const {
    if (is_under_hydra()) return WireClient::abort(code);
    connection_.send_frame("cmd=abort;isworld=TRUE;msg=status " + std::to_string(code) + ';');
  }

  int put(const char* key, const void* value, std::size_t bytes) {
    const std::string text{static_cast<const char*>(value), bytes};
    return outcome_of(ask("kvs-put", "key=" + key_of(rank_, key) + ";value=" + text + ';'));
  }

  // Hydra answers PMI-2's fence at once and delays gets instead, at times for ever. PMI-1's is a real
  // barrier.
  int fence() { return is_under_hydra() ? WireClient::fence() : outcome_of(ask("kvs-fence")); }

  int get(int rank, const char* key, void* value, std::size_t* bytes) {
    return outcome_of_get(ask_for(key_of(rank, key)), longest_value, value, bytes);
  }

  const char* attribute(const char* name) {
    return is_plain_key(name) ? text_of(ask_for_attribute(name)) : nullptr;
  }

  int spawn(tessera_pmi_spawn* order) {
    if (is_under_hydra()) return WireClient::spawn(order);
    return outcome_of_spawn(order, [&] { return ask("spawn", fields_of(*order)); });
  }

  const char* parent_message() { return is_spawned_ ? text_of(ask_for(parent_key)) : nullptr; }

  int publish_name(const char* service, const char* port) {
    return outcome_of_name(ask_about("name-publish", service, std::string("port=") + port + ';'));
  }

  int unpublish_name(const char* service, const char*) {
    return outcome_of_name(ask_about("name-unpublish", service));
  }

  int look_up_name(const char* service, const char** port) {
    return outcome_of_name(ask_about("name-lookup", service), port);
  }

  void leave() {
    connection_.stop_watching();
    ask("finalize");
  }

 private:
  Reply ask(const std::string& command, const std::string& fields = "") {
    return connection_.ask_by_frame(command, fields);
  }

  Reply ask_for(const std::string& key) {
    return ask("kvs-get", "jobid=" + job_id_ + ";srcid=-1;key=" + key + ';');
  }
  Reply ask_for_attribute(const std::string& name) { return ask("info-getjobattr", "key=" + name + ';'); }

  Reply ask_about(const char* command, const std::string& service, const std::string& more = "") {
    return ask(command, "name=" + service + ';' + more + "infokeycount=0;");
  }

  void greet(tessera_pmi_job& job);

  std::string job_id_;
  bool is_spawned_ = false;
};

void Client::greet(tessera_pmi_job& job) {
  connection_.agree_on_version(2, 0);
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
  rank_ = job.rank;
  job_id_ = id;
  is_spawned_ = welcome.find("spawner-jobid") || number_in_environment("PMI_SPAWNED") == 1;
}

constexpr tessera_pmi table = plugin::pmi_table<Client>();

}  // namespace
}  // namespace tessera::pmi_wire

TESSERA_COMPONENT(.framework = "pmi", .interface_version = TESSERA_PMI_VERSION, .name = "pmi2",
                  .description = "Joins a job by PMI-2, as under srun --mpi=pmi2", .priority = 70,
                  .interface = &tessera::pmi_wire::table,
                  .needed_when =
                      "environment:PMI_FD or environment:PMI_PORT or environment:MPIR_CVAR_PMI_VERSION=2")
