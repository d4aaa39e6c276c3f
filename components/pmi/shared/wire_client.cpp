#include "wire_client.hpp"

#include <algorithm>
#include <cctype>

namespace tessera::pmi_wire {
namespace {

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

}  // namespace

std::string key_of(int rank, const char* key) {
  return std::string("r").append(std::to_string(rank)).append("-").append(key);
}

bool is_plain_key(std::string_view key) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) || letter == '_' || letter == '-' || letter == '.';
  };
  return !key.empty() && key.size() <= longest_whole_key && std::ranges::all_of(key, is_plain);
}

std::vector<std::pair<std::string, std::string>> info_of(const tessera_pmi_program& program) {
  std::vector<std::pair<std::string, std::string>> info{{"wdir", program.folder}};
  for (const char* const* hint = program.hints; *hint; hint += 2) info.emplace_back(hint[0], hint[1]);
  return info;
}

void WireClient::abort(int code) const {
  connection_.send_line("cmd=abort exitcode=" + std::to_string(code));
}

int WireClient::fence() { return outcome_of(connection_.ask_by_line("cmd=barrier_in", "barrier_out")); }

int WireClient::spawn(tessera_pmi_spawn* order) {
  return outcome_of_spawn(order, [&] {
    const int last = order->program_count - 1;
    for (int index = 0; index < last; ++index) connection_.send_line(lines_of(*order, index));
    return connection_.ask_by_line(lines_of(*order, last), "spawn_result");
  });
}

int WireClient::outcome_of_get(const Reply& reply, std::size_t room, void* value, std::size_t* bytes) {
  const std::optional<std::string_view> text = reply.find("value");
  if (!reply.succeeded() || !text) return MPI_ERR_NAME;
  if (text->size() > room) return MPI_ERR_TRUNCATE;
  *bytes = text->copy(static_cast<char*>(value), room);
  return MPI_SUCCESS;
}

int WireClient::outcome_of_spawn(tessera_pmi_spawn* order, const std::function<Reply()>& ask) try {
  if (!ask().succeeded()) throw Failure("the launcher refused");
  return MPI_SUCCESS;
} catch (const std::exception& failure) {
  std::snprintf(order->problem, sizeof order->problem, "cannot spawn through the pmi component %s: %s",
                plugin::this_component().name, failure.what());
  return MPI_ERR_SPAWN;
}

int WireClient::outcome_of_name(const Reply& reply, const char** port) {
  if (!reply.succeeded() || reply.find("info") == "fail") return MPI_ERR_NAME;
  if (!port) return MPI_SUCCESS;
  latest_text_ = reply.find("port").value_or(reply.find("value").value_or(""));
  *port = latest_text_.c_str();
  return latest_text_.empty() ? MPI_ERR_NAME : MPI_SUCCESS;
}

const char* WireClient::text_of(const Reply& reply) {
  const std::optional<std::string_view> text = reply.find("value");
  return reply.succeeded() && text ? latest_text_.assign(*text).c_str() : nullptr;
}

}  // namespace tessera::pmi_wire
