#include "runtime/spawn.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <list>
#include <memory>

#include <tessera/search_path.hpp>
#include "core/base/error.hpp"
#include "core/base/escaped_command.hpp"
#include "core/base/text.hpp"
#include "core/base/variables.hpp"
#include "core/mca/output_names.hpp"
#include "core/mca/parameters.hpp"
#include "core/mca/settings.hpp"
#include "core/os/installation.hpp"
#include "core/report/initial_errhandler.hpp"
#include "core/sync/lock.hpp"
#include "runtime/job.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

using Words = std::vector<std::string>;

const Param<int> spawn_timeout{
    "pmi_base_spawn_timeout",
    120,
    "Seconds for which MPI_Comm_spawn waits for children of other launchers than Tessera's",
    {.minimum = 1}};

std::string own_folder() {
  const std::unique_ptr<char, void (*)(void*)> folder(::get_current_dir_name(), std::free);
  if (!folder) fail(MPI_ERR_SPAWN, "this process has no working directory: {}", std::strerror(errno));
  return folder.get();
}

std::string absolute(std::string_view path) {
  return path.starts_with('/') ? std::string(path) : fmt::format("{}/{}", own_folder(), path);
}

// Where this host has the program: along the key `path` and PATH, then in the children's folder, then in
// this process's.
std::optional<std::string> find_program(const Program& program, const std::string& folder) {
  std::string search_path(program.hints.get("path").value_or(""));
  if (const char* variable = std::getenv("PATH"); variable && program.command.find('/') == std::string::npos)
    search_path.append(":").append(variable);
  const auto path = plugin::find_program(program.command, search_path, {folder, own_folder()});
  return path ? std::optional(absolute(*path)) : std::nullopt;
}

// This process's parameters, since other launchers hand on only their own environment.
Words inherited_parameters() {
  Words entries = own_environment();
  std::erase_if(entries, [](const std::string& entry) { return !entry.starts_with(mca::variable::ours); });
  // The standard gives children the default unless the spawn asks for another.
  if (initial_errhandler() != InitialErrhandler::errors_are_fatal)
    set_variable(entries, initial_errhandler_entry("mpi_errors_are_fatal", ""));
  static constinit int spawns = 0;
  const std::string label = fmt::format("spawn-{}-{}", rank(), ++spawns);
  for (const char* parameter : output_parameters)
    if (const mca::Setting* file = mca::settings().find(parameter); file && !file->value.empty())
      set_variable(entries, fmt::format("{}{}={}", mca::variable::ours, parameter,
                                        file_beside(absolute(file->value), label)));
  return entries;
}

Words environment_of(const Program& program, Words entries) {
  if (const auto name = program.hints.get(initial_errhandler_key))
    set_variable(entries, initial_errhandler_entry(*name, "the info key mpi_initial_errhandler"));
  for (const std::string_view line : mca::split(program.hints.get("env").value_or(""), '\n')) {
    if (line.empty()) continue;
    if (line.starts_with('=') || line.find('=') == line.npos)
      fail(MPI_ERR_SPAWN, "the info key env holds \"{:.80}\", but each of its lines must be NAME=VALUE",
           line);
    set_variable(entries, std::string(line));
  }
  return entries;
}

Command command_of(const Program& program, const Words& parameters) {
  const std::optional<std::string_view> wanted_folder = program.hints.get("wdir");
  Command command{{program.command},
                  wanted_folder ? absolute(*wanted_folder) : own_folder(),
                  environment_of(program, parameters)};
  command.words.insert(command.words.end(), program.arguments.begin(), program.arguments.end());

  // The launcher searches each host by itself, but not in this process's folder if the children get another.
  const bool blind = launcher().job().spawns_blindly != 0;
  if (!blind && !wanted_folder && !program.hints.get("path")) return command;
  const std::optional<std::string> found = find_program(program, command.folder);
  if (found) command.words.front() = *found;
  if (!blind || program.hints.get("host") || program.hints.get("hostfile")) return command;
  if (::access((command.folder + "/.").c_str(), X_OK) != 0)
    fail(MPI_ERR_SPAWN, "cannot run in the folder \"{}\": {}", command.folder, std::strerror(errno));
  if (!found) fail(MPI_ERR_SPAWN, "cannot run \"{}\": not found, or not executable", program.command);
  return command;
}

bool survives_the_wire(std::string_view text) {
  constexpr std::size_t longest = 900;
  const auto is_safe = [](char letter) {
    return letter > ' ' && letter <= '~' && letter != '=' && letter != ';';
  };
  return !text.empty() && text.size() <= longest && std::ranges::all_of(text, is_safe);
}

Command fit_for_the_wire(Command command) {
  constexpr std::size_t most_words = 100;
  if (command.environment.empty() && command.words.size() <= most_words &&
      survives_the_wire(command.folder) && std::ranges::all_of(command.words, survives_the_wire))
    return command;
  Words words = to_escaped_words(command);
  words.insert(words.begin(), {installation_prefix() + "/bin/mpiexec", std::string(exec_flag)});
  return {std::move(words), "/", {}};
}

Words hints_of(const Program& program) {
  Words hints;
  for (const auto& [key, value] : program.hints) {
    if (key == "wdir" || key == "env" || key == initial_errhandler_key) continue;
    if (key == "path" && launcher().job().spawns_blindly) continue;  // Hydra would put it before any command.
    const std::string text = key.ends_with("hostfile") || key == "machinefile" ? absolute(value) : value;
    if (!launcher().job().text_only || (survives_the_wire(key) && survives_the_wire(text)))
      hints.insert(hints.end(), {key, text});
  }
  return hints;
}

// A program as pmi.h has it. Its members point into each other, so it must stay where it was made.
struct ProgramOrder {
  ProgramOrder(const Program& program, const Command& given)
      : command(launcher().job().text_only ? fit_for_the_wire(given) : given),
        hints(hints_of(program)),
        count(program.count) {}
  ProgramOrder(const ProgramOrder&) = delete;

  Command command;
  Words hints;
  int count;
  std::vector<const char*> word_list = mca::c_strings(command.words);
  std::vector<const char*> variable_list = mca::c_strings(command.environment);
  std::vector<const char*> hint_list = mca::c_strings(hints);
  tessera_pmi_program order{sizeof order,         count,           word_list.data(), command.folder.c_str(),
                            variable_list.data(), hint_list.data()};
};

}  // namespace

SpawnedJob spawn(std::span<const Program> programs, std::string_view message) {
  std::list<ProgramOrder> orders;
  std::vector<const tessera_pmi_program*> list;
  const Words parameters = inherited_parameters();
  for (const Program& program : programs)
    list.push_back(&orders.emplace_back(program, command_of(program, parameters)).order);

  const Unlocked since_hosts_may_be_slow_to_answer;
  const std::optional<std::uint64_t> number = launcher().spawn(list, std::string(message));
  return {number, std::chrono::steady_clock::now() + std::chrono::seconds(*spawn_timeout)};
}

std::optional<std::string> spawn_failure(const SpawnedJob& job) {
  if (job.number) return launcher().spawn_failure(*job.number);
  if (std::chrono::steady_clock::now() <= job.deadline) return std::nullopt;
  return fmt::format(
      "the children have not called MPI_Init within {} s (the parameter pmi_base_spawn_timeout)",
      *spawn_timeout);
}

std::optional<std::string> message_from_parent() { return launcher().parent_message(); }

}  // namespace tessera::runtime
