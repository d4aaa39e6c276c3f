#include "tools/mpiexec/process/start.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "core/os/descriptor.hpp"

namespace tessera::launcher {
namespace {

// The child borrows the parent's memory until it execs, which saves copying page tables. So it may only make
// system calls, and all that it needs is prepared here.
struct Child {
  const ProcessSetup& setup;
  const char* path;
  std::vector<char*> arguments{};
  std::vector<char*> environment{};
  std::vector<cpu_set_t> mask{};
  pid_t parent = ::getpid();

  const char* failed_step = nullptr;
  int error = 0;
};

constexpr const char* exec_step = "run";

int run_child(void* argument) {
  Child& child = *static_cast<Child*>(argument);
  const ProcessSetup& setup = child.setup;
  const std::string& folder = setup.executable.working_directory;
  const auto step = [&](const char* name, int result) {
    if (result >= 0) return;
    child.failed_step = name;
    child.error = errno;
    ::_exit(status::cannot_execute);
  };

  if (setup.leads_to_daemon)
    ::setsid();
  else
    ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, setup.leads_to_daemon ? SIGTERM : SIGKILL);
  if (::getppid() != child.parent) ::_exit(status::failed);
  step("connect the input of", ::dup2(setup.input, STDIN_FILENO));
  step("connect the output of", ::dup2(setup.output, STDOUT_FILENO));
  step("connect the output of", ::dup2(setup.errors, STDERR_FILENO));
  if (setup.job_memory >= 0) step("share memory with", ::fcntl(setup.job_memory, F_SETFD, 0));
  if (!folder.empty()) step("enter the working directory of", ::chdir(folder.c_str()));
  // A failure is ignored: where binding is forbidden, the job runs unbound.
  if (!child.mask.empty()) ::sched_setaffinity(0, child.mask.size() * sizeof(cpu_set_t), child.mask.data());
  ::setrlimit(RLIMIT_NOFILE, &setup.inheritance.descriptor_limit);
  ::sigprocmask(SIG_SETMASK, &setup.inheritance.signal_mask, nullptr);
  step(exec_step, ::execve(child.path, child.arguments.data(), child.environment.data()));
  return status::cannot_execute;
}

// Returns -1 if the child failed before it could exec.
pid_t start(Child& child) {
  alignas(64) static char stack[64 * 1024];
  child.failed_step = nullptr;
  const pid_t pid = ::clone(run_child, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, &child);
  if (pid < 0) cannot("start another process");
  if (!child.failed_step) return pid;
  ::waitpid(pid, nullptr, 0);
  return -1;
}

void point_at(std::vector<char*>& pointers, const Words& words) {
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
}

std::string first_line_of(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  char text[128];
  const ssize_t bytes = ::read(file.get(), text, sizeof text);
  const std::string_view start(text, bytes > 0 ? bytes : 0);
  return std::string(start.substr(0, start.find('\n')));
}

[[noreturn]] void explain_failure(const Child& child) {
  const Executable& executable = child.setup.executable;
  const bool lacks_interpreter = child.failed_step == exec_step && child.error == ENOENT;
  std::string reason = std::strerror(child.error);
  if (lacks_interpreter) {
    const std::string line = first_line_of(executable.path);
    reason = !line.starts_with("#!") ? "its dynamic loader was not found"
             : line.ends_with('\r')  ? "its first line ends with a carriage return; convert it with dos2unix"
                                     : fmt::format("its interpreter \"{}\" was not found", line.substr(2));
  }
  throw Refusal(
      lacks_interpreter ? status::not_found : status::cannot_execute,
      fmt::format("cannot {} \"{}\": {}.", child.failed_step, executable.arguments.front(), reason));
}

}  // namespace

pid_t start_process(const ProcessSetup& setup) {
  const Executable& executable = setup.executable;
  Child child{setup, executable.path.c_str()};
  point_at(child.arguments, executable.arguments);
  child.arguments.push_back(nullptr);
  point_at(child.environment, executable.environment);
  point_at(child.environment, setup.more_environment);
  child.environment.push_back(nullptr);
  if (!setup.mask.empty()) child.mask.resize(setup.mask.back() / CPU_SETSIZE + 1);
  for (const int cpu : setup.mask) CPU_SET(cpu % CPU_SETSIZE, &child.mask[cpu / CPU_SETSIZE]);

  pid_t pid = start(child);
  // As in a shell, a text file without "#!" is a shell script.
  if (pid < 0 && child.error == ENOEXEC && first_line_of(executable.path).find('\0') == std::string::npos) {
    child.arguments.front() = const_cast<char*>(std::exchange(child.path, "/bin/sh"));
    child.arguments.insert(child.arguments.begin(), const_cast<char*>(child.path));
    pid = start(child);
  }
  if (pid < 0) explain_failure(child);
  return pid;
}

}  // namespace tessera::launcher
