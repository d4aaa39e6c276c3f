// Joins a job by PMI-1, whose requests and replies are lines of "key=value".
#include <algorithm>

#include "../shared/wire_client.hpp"

namespace tessera::pmi_wire {
namespace {

// Slurm reads a request with one read of 1024 bytes, whatever it says about values.
constexpr int longest_request = 1023;

class Client : public WireClient {
 public:
  int join(tessera_pmi_job* job) {
    return connection_.join(job, [&] { greet(*job); });
  }

  int put(const char* key, const void* value, std::size_t bytes) {
    const std::string_view text{static_cast<const char*>(value), bytes};
    return outcome_of(ask(put_request(key_of(rank_, key), text), "put_result"));
  }

  int get(int rank, const char* key, void* value, std::size_t* bytes) {
    return outcome_of_get(ask_for(key_of(rank, key)), longest_value_, value, bytes);
  }

  const char* attribute(const char* name) { return is_plain_key(name) ? text_of(ask_for(name)) : nullptr; }

  const char* parent_message() {
    return number_in_environment("PMI_SPAWNED") == 1 ? attribute(parent_key) : nullptr;
  }

  int publish_name(const char* service, const char* port) {
    return outcome_of_name(ask_about("publish", service, std::string(" port=") + port));
  }

  int unpublish_name(const char* service, const char*) {
    return outcome_of_name(ask_about("unpublish", service));
  }

  int look_up_name(const char* service, const char** port) {
    return outcome_of_name(ask_about("lookup", service), port);
  }

  void leave() {
    connection_.stop_watching();
    ask("cmd=finalize", "finalize_ack");
  }

 private:
  Reply ask(const std::string& line, std::string_view answer) {
    return connection_.ask_by_line(line, answer);
  }
  Reply ask_for(const std::string& key) { return ask("cmd=get " + store_ + " key=" + key, "get_result"); }

  Reply ask_about(const std::string& command, const char* service, const std::string& more = "") {
    return connection_.ask_with_deadline("cmd=" + command + "_name service=" + service + more,
                                         command + "_result");
  }

  std::string put_request(const std::string& key, std::string_view value) const {
    return ("cmd=put " + store_ + " key=" + key + " value=").append(value);
  }

  void greet(tessera_pmi_job& job);

  std::size_t longest_value_ = 0;
  std::string store_;  // As a request's field.
};

void Client::greet(tessera_pmi_job& job) {
  if (job.job_size == 0) {
    connection_.introduce(job);
    job.store_outlives_program = 1;  // A port takes a new connection from the task's next program.
  }
  connection_.agree_on_version(1, 1);
  const Reply limits = ask("cmd=get_maxes", "maxes");
  job.appnum = ask("cmd=get_appnum", "appnum").number("appnum").value_or(0);
  job.universe_size = ask("cmd=get_universe_size", "universe_size").number("size").value_or(0);
  const std::string name{ask("cmd=get_my_kvsname", "my_kvsname").find("kvsname").value_or("")};
  if (name.empty() || name.size() >= sizeof job.name)
    throw Failure("the launcher gave the job no usable name");
  name.copy(job.name, name.size());
  rank_ = job.rank;
  store_ = "kvsname=" + name;

  // The advertised limits count a final zero.
  const int longest_key = std::clamp<int>(limits.number("keylen_max").value_or(64), longest_key_prefix + 1,
                                          longest_whole_key + 1) -
                          1;
  const int room = longest_request - static_cast<int>(put_request("", "\n").size()) - longest_key;
  job.longest_key = longest_key - longest_key_prefix;
  job.longest_value = std::clamp(limits.number("vallen_max").value_or(room), 1, room) - 1;
  longest_value_ = job.longest_value;
}

constexpr tessera_pmi table = plugin::pmi_table<Client>();

}  // namespace
}  // namespace tessera::pmi_wire

TESSERA_COMPONENT(.framework = "pmi", .interface_version = TESSERA_PMI_VERSION, .name = "pmi1",
                  .description = "Joins a job by PMI-1, as under MPICH's and Intel's mpiexec", .priority = 60,
                  .interface = &tessera::pmi_wire::table,
                  .needed_when =
                      "environment:PMI_FD or environment:PMI_PORT or environment:MPIR_CVAR_PMI_VERSION=1")
