#include "dynamic.hpp"

#include "connection.hpp"
#include "store.hpp"

namespace tessera::pmi_wire {
namespace {

constinit char latest_port[1024] = {};

std::string lines_of(const tessera_pmi_spawn& order, int index) {
  const tessera_pmi_program& program = *order.programs[index];
  std::string lines = "mcmd=spawn\n";
  const auto add = [&](const std::string& key, const std::string& value) {
    lines += key + '=' + value + '\n';
  };
  add("nprocs", std::to_string(program.count));
  add("execname", program.command[0]);
  add("totspawns", std::to_string(order.program_count));
  add("spawnssofar", std::to_string(index + 1));

  int arguments = 0;
  while (program.command[arguments + 1]) ++arguments;
  add("argcnt", std::to_string(arguments));
  for (int number = 1; number <= arguments; ++number)
    add("arg" + std::to_string(number), program.command[number]);

  add("preput_num", "1");
  add("preput_key_0", parent_key);
  add("preput_val_0", order.message);
  const auto info = info_of(program);
  add("info_num", std::to_string(info.size()));
  for (std::size_t number = 0; number < info.size(); ++number) {
    add("info_key_" + std::to_string(number), info[number].first);
    add("info_val_" + std::to_string(number), info[number].second);
  }
  return lines + "endcmd";
}

Reply ask_about(const char* command, const char* service, const std::string& more = "") {
  return Connection::get().ask_with_deadline(
      std::string("cmd=") + command + "_name service=" + service + more, std::string(command) + "_result");
}

}  // namespace

std::vector<std::pair<std::string, std::string>> info_of(const tessera_pmi_program& program) {
  std::vector<std::pair<std::string, std::string>> info{{"wdir", program.folder}};
  for (const char* const* hint = program.hints; *hint; hint += 2) info.emplace_back(hint[0], hint[1]);
  return info;
}

int outcome_of_spawn(tessera_pmi_spawn* order, const std::function<Reply()>& ask) try {
  if (!ask().succeeded()) throw Failure("the launcher refused");
  return MPI_SUCCESS;
} catch (const std::exception& failure) {
  std::snprintf(order->problem, sizeof order->problem, "cannot spawn through the pmi component %s: %s",
                plugin::this_component().name, failure.what());
  return MPI_ERR_SPAWN;
}

int outcome_of_name(const std::function<Reply()>& ask, const char** port) {
  return guarded<int>(MPI_ERR_OTHER, [&] {
    const Reply reply = ask();
    if (!reply.succeeded() || reply.find("info") == "fail") return MPI_ERR_NAME;
    if (!port) return MPI_SUCCESS;
    const std::string_view found = reply.find("port").value_or(reply.find("value").value_or(""));
    latest_port[found.copy(latest_port, sizeof latest_port - 1)] = '\0';
    *port = latest_port;
    return found.empty() ? MPI_ERR_NAME : MPI_SUCCESS;
  });
}

int spawn_by_lines(tessera_pmi_spawn* order) {
  return outcome_of_spawn(order, [&] {
    const int last = order->program_count - 1;
    for (int index = 0; index < last; ++index) Connection::get().send_line(lines_of(*order, index));
    return Connection::get().ask_by_line(lines_of(*order, last), "spawn_result");
  });
}

int publish_by_line(const char* service, const char* port) {
  return outcome_of_name([&] { return ask_about("publish", service, std::string(" port=") + port); });
}

int unpublish_by_line(const char* service, const char*) {
  return outcome_of_name([&] { return ask_about("unpublish", service); });
}

int look_up_by_line(const char* service, const char** port) {
  return outcome_of_name([&] { return ask_about("lookup", service); }, port);
}

}  // namespace tessera::pmi_wire
