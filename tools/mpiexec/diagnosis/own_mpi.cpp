#include "tools/mpiexec/diagnosis/own_mpi.hpp"

#include <algorithm>
#include <filesystem>

#include <tessera/search_path.hpp>
#include "bindings/linkage/features.hpp"
#include "core/os/files.hpp"
#include "core/os/installation.hpp"
#include "tools/binaries/linkage.hpp"
#include "tools/binaries/own_mpi.hpp"
#include "tools/mpiexec/base/variables.hpp"

namespace tessera::launcher {
namespace {

std::string complaint(std::string_view program, std::string_view library) {
  return fmt::format(
      "\"{}\" on an MPI of its own ({}), which would take each rank for a whole job. {}, or use that MPI's "
      "launcher. If separate jobs are meant, put \"mpiexec -n 1\" before the command",
      program, library.empty() ? "linked into it" : library,
      library.empty()
          ? "Build it with Tessera's compiler wrappers"
          : "Leave out --no-drop-in and let wrappers pass on LD_AUDIT and LD_LIBRARY_PATH, or build "
            "it with Tessera's compiler wrappers");
}

// The file that the caller would execute under that name; empty if there is none.
std::string locate(const std::string& name, const Executable& caller) {
  const std::filesystem::path folder = caller.working_directory;
  if (name.find('/') != std::string::npos) return folder / name;
  Words places = words_of(find_variable(caller.environment, "PATH").value_or(""), ':');
  for (std::string& place : places) place = folder / place;
  return plugin::find_program(name, "", places).value_or("");
}

// What "env -i NAME=VALUE PROGRAM" goes on to run. Any other command is returned unchanged.
Executable behind_env(const Executable& executable) {
  if (!executable.path.ends_with("/env")) return executable;
  Executable next = executable;
  for (auto word = executable.arguments.begin() + 1; word < executable.arguments.end(); ++word) {
    if (*word == "-i" || *word == "-" || *word == "--ignore-environment") {
      next.environment.clear();
    } else if (*word == "-u" && word + 1 < executable.arguments.end()) {
      unset_variable(next.environment, *++word);
    } else if (word->starts_with('-')) {
      break;
    } else if (word->find('=') != std::string::npos) {
      set_variable(next.environment, *word);
    } else {
      next.path = locate(*word, next);
      next.arguments = {*word};
      return next;
    }
  }
  return executable;
}

// For a program that gets them the dynamic loader need not be asked, which would slow the start.
bool gets_drop_ins(const Words& environment) {
  const auto begins_with_own = [&](const char* variable, const char* path) {
    return find_variable(environment, variable).value_or("").starts_with(installation_prefix() + path);
  };
  return begins_with_own("LD_AUDIT", compat::auditor_file) ||
         begins_with_own("LD_LIBRARY_PATH", compat::standard_folder);
}

std::string read_proc(pid_t process, std::string_view file) {
  return read_file(fmt::format("/proc/{}/{}", process, file)).value_or("");
}

// Processes under another launcher are that launcher's concern, and ldd runs nothing.
bool is_exempt(pid_t process) {
  if (read_proc(process, "comm") == "tessera-job\n") return true;
  const Words signs{"PMI_FD", "PMI_PORT", "PMIX_RANK", "LD_TRACE_LOADED_OBJECTS"};
  return std::ranges::any_of(words_of(read_proc(process, "environ"), '\0'),
                             [&](const std::string& entry) { return matches_any(name_in(entry), signs); });
}

}  // namespace

void refuse_own_mpi(const Executable& executable) {
  const Executable program = behind_env(executable);
  const auto refuse_for = [&](std::string_view library) {
    throw Refusal(status::cannot_execute,
                  fmt::format("cannot run {}.", complaint(program.arguments.front(), library)));
  };
  if (binaries::has_mpi_inside(program.path)) refuse_for("");
  if (gets_drop_ins(program.environment)) return;
  for (const std::string& library : binaries::linkage_of(program.path, program.environment).libraries)
    if (binaries::is_library_of_another_mpi(library)) refuse_for(library);
}

std::optional<std::string> OwnMpiSearch::look_below(pid_t process) {
  if (is_exempt(process)) return std::nullopt;
  if (auto found = look_at(process)) return found;
  for (const std::string& child : words_of(read_proc(process, fmt::format("task/{}/children", process)), " "))
    if (auto found = look_below(to_integer<int>(child).value_or(0))) return found;
  return std::nullopt;
}

std::optional<std::string> OwnMpiSearch::look_at(pid_t process) {
  std::error_code error;
  const std::string program = std::filesystem::read_symlink(fmt::format("/proc/{}/exe", process), error);
  if (programs_seen_.insert(program).second && binaries::has_mpi_inside(program))
    return "runs " + complaint(program, "");

  // A line is "ADDRESSES PERMISSIONS OFFSET DEVICE INODE PATH". The path through /proc/PID/root works in a
  // container too.
  for (const std::string& line : words_of(read_proc(process, "maps"), "\n")) {
    if (line.find(" r-xp ") == std::string::npos || line.find("/libmpi") == std::string::npos) continue;
    const std::string library = line.substr(line.find('/'));
    if (binaries::is_library_of_another_mpi(fmt::format("/proc/{}/root{}", process, library)))
      return "runs " + complaint(program, library);
  }
  return std::nullopt;
}

}  // namespace tessera::launcher
