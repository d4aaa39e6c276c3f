// Joins a job by PMI-1, whose requests and replies are lines of "key=value".
#include "../shared/connection.hpp"
#include "../shared/dynamic.hpp"
#include "../shared/store.hpp"

namespace tessera::pmi_wire {
namespace {

// Slurm reads a request with one read of 1024 bytes, whatever it says about values.
constexpr int longest_request = 1023;

struct Job {
  int rank;
  std::size_t longest_value;
  std::string store;  // As a request's field.
  std::string attribute;
};
constinit Job* joined = nullptr;

Reply ask(const std::string& line, std::string_view answer) {
  return Connection::get().ask_by_line(line, answer);
}

std::string put_request(const std::string& key, std::string_view value) {
  return ("cmd=put " + joined->store + " key=" + key + " value=").append(value);
}

Reply ask_for(const std::string& key) {
  return ask("cmd=get " + joined->store + " key=" + key, "get_result");
}

void greet(tessera_pmi_job& job) {
  if (job.job_size == 0) {
    Connection::get().introduce(job);
    job.store_outlives_program = 1;  // A port takes a new connection from the task's next program.
  }
  Connection::get().agree_on_version(1, 1);
  const Reply limits = ask("cmd=get_maxes", "maxes");
  job.appnum = ask("cmd=get_appnum", "appnum").number("appnum").value_or(0);
  job.universe_size = ask("cmd=get_universe_size", "universe_size").number("size").value_or(0);
  const std::string name{ask("cmd=get_my_kvsname", "my_kvsname").find("kvsname").value_or("")};
  if (name.empty() || name.size() >= sizeof job.name)
    throw Failure("the launcher gave the job no usable name");
  name.copy(job.name, name.size());
  joined = new Job{job.rank, 0, "kvsname=" + name, {}};

  // The advertised limits count a final zero.
  const int longest_key = std::clamp<int>(limits.number("keylen_max").value_or(64), longest_key_prefix + 1,
                                          longest_whole_key + 1) -
                          1;
  const int room = longest_request - static_cast<int>(put_request("", "\n").size()) - longest_key;
  job.longest_key = longest_key - longest_key_prefix;
  job.longest_value = std::clamp(limits.number("vallen_max").value_or(room), 1, room) - 1;
  joined->longest_value = job.longest_value;
}

int join(tessera_pmi_job* job) { return Connection::join(job, greet); }

void abort(int code) {
  guarded(false, [&] {
    Connection::get().send_line("cmd=abort exitcode=" + std::to_string(code));
    return true;
  });
}

int put(const char* key, const void* value, std::size_t bytes) {
  return guarded<int>(MPI_ERR_OTHER, [&] {
    const std::string_view text{static_cast<const char*>(value), bytes};
    return outcome_of(ask(put_request(key_of(joined->rank, key), text), "put_result"));
  });
}

int fence() {
  return guarded<int>(MPI_ERR_OTHER, [] { return outcome_of(ask("cmd=barrier_in", "barrier_out")); });
}

int get(int rank, const char* key, void* value, std::size_t* bytes) {
  return guarded<int>(MPI_ERR_OTHER, [&] {
    return copy_value(ask_for(key_of(rank, key)), joined->longest_value, value, bytes);
  });
}

const char* attribute(const char* name) {
  if (!is_plain_key(name)) return nullptr;
  return guarded<const char*>(nullptr, [&] { return keep_value(ask_for(name), joined->attribute); });
}

const char* parent_message() {
  return number_in_environment("PMI_SPAWNED") == 1 ? attribute(parent_key) : nullptr;
}

void leave() {
  guarded(false, [] {
    Connection::get().stop_watching();
    return ask("cmd=finalize", "finalize_ack").succeeded();
  });
}

constexpr tessera_pmi table = [] {
  tessera_pmi made = plugin::pmi_table(join, abort);
  made.put = put;
  made.fence = fence;
  made.get = get;
  made.attribute = attribute;
  made.leave = leave;
  made.spawn = spawn_by_lines;
  made.parent_message = parent_message;
  made.publish_name = publish_by_line;
  made.unpublish_name = unpublish_by_line;
  made.look_up_name = look_up_by_line;
  return made;
}();

}  // namespace
}  // namespace tessera::pmi_wire

TESSERA_COMPONENT(.framework = "pmi", .interface_version = TESSERA_PMI_VERSION, .name = "pmi1",
                  .description = "Joins a job by PMI-1, as under MPICH's and Intel's mpiexec", .priority = 60,
                  .interface = &tessera::pmi_wire::table,
                  .needed_when =
                      "environment:PMI_FD or environment:PMI_PORT or environment:MPIR_CVAR_PMI_VERSION=1")
