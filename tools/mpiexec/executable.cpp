#include "tools/mpiexec/executable.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "core/os/installation.hpp"
#include "tools/mpiexec/drop_ins.hpp"

namespace tessera::launcher {
namespace {

void assign(Variables& variables, std::string_view entry) {
  const std::string_view name = name_in(entry);
  if (name.size() < entry.size()) variables[std::string(name)] = entry.substr(name.size() + 1);
}

Variables environment_of(const EnvironmentOptions& for_job, const EnvironmentOptions& own) {
  const Words foreign = variables_of_other_launchers();
  const Words parameters{"TESSERA_MCA_*", "OMPI_MCA_*"};
  const bool inherit_all = own.inherit_all.value_or(for_job.inherit_all.value_or(true));

  Variables variables;
  for (char** entry = environ; *entry; ++entry) {
    const std::string_view name = name_in(*entry);
    const bool wanted = inherit_all || matches_any(name, for_job.passed) || matches_any(name, own.passed) ||
                        matches_any(name, parameters);
    if (wanted && !matches_any(name, foreign)) assign(variables, *entry);
  }
  forget_drop_ins(variables);
  // These runtimes have buffers of their own, which would hold whole lines back.
  variables.try_emplace("PYTHONUNBUFFERED", "1");
  variables.try_emplace("GFORTRAN_UNBUFFERED_PRECONNECTED", "y");
  for (const std::string& entry : for_job.assignments) assign(variables, entry);
  for (const std::string& entry : own.assignments) assign(variables, entry);
  for (const std::string& entry : identity_variables({}, "")) variables.erase(std::string(name_in(entry)));
  return variables;
}

std::string checked_folder(const std::string& path) {
  if (::access((path + "/.").c_str(), X_OK) != 0)
    refuse("cannot run in the folder \"{}\": {}.", path, std::strerror(errno));
  return std::filesystem::canonical(path).string();
}

// A name with a slash is looked for in the program's working directory and then in mpiexec's. Any other is
// first looked for along the search paths.
Words places_to_look(const Program& program, const Variables& variables,
                     const std::string& working_directory) {
  const std::string& name = program.command.front();
  if (name.starts_with('/')) return {name};

  Words folders;
  const bool bare = name.find('/') == std::string::npos;
  if (bare) {
    const auto ranks_path = variables.find("PATH");
    const char* own_path = std::getenv("PATH");
    folders = split(
        fmt::format("{}:{}:{}", program.search_path, ranks_path == variables.end() ? "" : ranks_path->second,
                    own_path ? own_path : "/usr/local/bin:/usr/bin:/bin"),
        ":");
  }
  if (!working_directory.empty()) folders.push_back(working_directory);
  folders.emplace_back(".");
  if (bare) folders.push_back(installation_prefix() + "/bin");
  for (std::string& folder : folders) folder += '/' + name;
  return folders;
}

std::string find_program(const std::string& name, const Words& places) {
  std::string obstacle;
  for (const std::string& place : places) {
    struct stat status {};
    if (::stat(place.c_str(), &status) != 0) continue;
    if (S_ISREG(status.st_mode) && ::access(place.c_str(), X_OK) == 0) return place;
    obstacle = S_ISDIR(status.st_mode) ? "it is a folder." : "it is not executable. Try \"chmod +x\" on it.";
  }
  if (!obstacle.empty() && !name.empty())
    throw Refusal(status::cannot_execute, fmt::format("cannot run \"{}\": {}", name, obstacle));
  throw Refusal(
      status::not_found,
      fmt::format("cannot run \"{}\": not found{}.", name,
                  name.find('/') == std::string::npos ? " on PATH or in the working directory" : ""));
}

}  // namespace

Words variables_of_other_launchers() {
  return {"PMI_FD", "PMI_PORT", "PMI_ID", "PMI_JOBID", "PMI_SPAWNED", "PMIX_RANK", "PMIX_NAMESPACE"};
}

std::string_view name_in(std::string_view entry) { return entry.substr(0, entry.find('=')); }

bool matches_any(std::string_view name, const Words& patterns) {
  return std::any_of(patterns.begin(), patterns.end(), [&](std::string_view pattern) {
    return pattern.ends_with('*') ? name.starts_with(pattern.substr(0, pattern.size() - 1)) : name == pattern;
  });
}

Executable prepare_executable(const Program& program, const EnvironmentOptions& for_job,
                              const Words& parameters) {
  Executable executable;
  executable.arguments = program.command;
  Variables variables = environment_of(for_job, program.environment);
  for (const std::string& entry : parameters) assign(variables, entry);
  if (!program.working_directory.empty())
    variables["PWD"] = executable.working_directory = checked_folder(program.working_directory);

  executable.path =
      find_program(program.command.front(), places_to_look(program, variables, executable.working_directory));
  if (!executable.working_directory.empty())
    executable.path = std::filesystem::absolute(executable.path).string();
  if (for_job.uses_drop_ins) use_drop_ins(variables, executable.path);
  for (const auto& [name, value] : variables)
    executable.environment.push_back(fmt::format("{}={}", name, value));
  return executable;
}

Words identity_variables(const Identity& identity, std::string_view ticket) {
  const std::pair<const char*, int> numbers[] = {{"OMPI_COMM_WORLD_RANK", identity.rank},
                                                 {"PMI_RANK", identity.rank},
                                                 {"OMPI_COMM_WORLD_SIZE", identity.size},
                                                 {"PMI_SIZE", identity.size},
                                                 {"OMPI_COMM_WORLD_LOCAL_RANK", identity.local_rank},
                                                 {"OMPI_COMM_WORLD_NODE_RANK", identity.local_rank},
                                                 {"MPI_LOCALRANKID", identity.local_rank},
                                                 {"OMPI_COMM_WORLD_LOCAL_SIZE", identity.local_size},
                                                 {"MPI_LOCALNRANKS", identity.local_size}};
  Words entries{fmt::format("{}={}:{}", TESSERA_LAUNCH_VARIABLE, identity.rank, ticket)};
  for (const auto& [name, number] : numbers) entries.push_back(fmt::format("{}={}", name, number));
  return entries;
}

}  // namespace tessera::launcher
