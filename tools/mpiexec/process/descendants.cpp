#include "tools/mpiexec/process/descendants.hpp"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "core/os/files.hpp"
#include "tools/mpiexec/base/clock.hpp"
#include "tools/mpiexec/base/text.hpp"

namespace tessera::launcher {
namespace {

// The first word of that line of /proc/PID/status; empty if it cannot be read.
std::string status_field(pid_t pid, std::string_view name) {
  const std::string text = '\n' + read_file(fmt::format("/proc/{}/status", pid)).value_or("");
  const std::string label = fmt::format("\n{}:\t", name);
  const std::size_t start = text.find(label);
  if (start == std::string::npos) return "";
  return text.substr(start + label.size(), text.find_first_of(" \n", start + 1) - start - label.size());
}

bool is_own_child(pid_t pid) {
  siginfo_t information{};
  return ::waitid(pid < 0 ? P_ALL : P_PID, static_cast<id_t>(pid), &information,
                  WEXITED | WNOHANG | WNOWAIT) == 0;
}

// A child cannot lose its pid before it is reaped, so a signal to one of these never hits an unrelated
// process.
std::vector<pid_t> children_of_jobs() {
  std::vector<pid_t> children;
  for (const std::string& name : list_folder("/proc").value_or(Words())) {
    const std::optional<int> pid = to_integer<int>(name);
    if (pid && is_own_child(*pid) && ::getpgid(*pid) != ::getpgrp()) children.push_back(*pid);
  }
  return children;
}

// Returns the children that it could signal. srun gets SIGTERM first, since after SIGKILL its job step would
// go on.
std::vector<pid_t> kill_children(Time end_of_grace) {
  std::vector<pid_t> children = children_of_jobs();
  std::erase_if(children, [](pid_t pid) {
    return ::kill(pid, status_field(pid, "Name") == "srun" ? SIGTERM : SIGKILL) != 0;
  });
  for (const pid_t pid : children) {
    while (status_field(pid, "Name") == "srun" && !has_ended(pid) && Clock::now() < end_of_grace)
      ::usleep(10'000);
    ::kill(pid, SIGKILL);
  }
  return children;
}

}  // namespace

bool runs_unattended(pid_t pid) {
  const std::string state = status_field(pid, "State");
  return (state == "S" || state == "R") && status_field(pid, "TracerPid") == "0";
}

bool has_ended(pid_t pid) {
  return (::kill(pid, 0) != 0 && errno == ESRCH) || status_field(pid, "State") == "Z";
}

// Each generation becomes our children as the one before it dies.
void kill_descendants() {
  const Time end_of_grace = Clock::now() + std::chrono::seconds(2);
  while (is_own_child(-1)) {
    const std::vector<pid_t> killed = kill_children(end_of_grace);
    if (killed.empty()) return;
    for (const pid_t pid : killed) ::waitpid(pid, nullptr, 0);
  }
}

}  // namespace tessera::launcher
