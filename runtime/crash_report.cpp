// The heap may be what is broken, so the handler allocates nothing, and another program names the sites.
#include "runtime/crash_report.hpp"

#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <tessera/linux.hpp>

#include "core/base/immortal.hpp"
#include "core/mca/parameters.hpp"
#include "core/os/call_sites.hpp"
#include "core/os/installation.hpp"
#include "core/os/messages.hpp"
#include "core/os/signal_names.hpp"
#include "runtime/failures.hpp"
#include "runtime/job.hpp"
#include "runtime/membership.hpp"

namespace tessera::runtime {
namespace {

const Param<bool> is_wanted{"mpi_crash_report", true,
                            "Print the stack of a rank that crashes, unless the program handles that signal"};

constexpr int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
constexpr std::size_t most_frames = 32;
// The first rank to die ends the job, so the others give the one that reports this long.
constexpr unsigned seconds_for_the_report = 5;

constinit pid_t own_pid = 0;
constinit const char* naming_program = nullptr;
constinit std::atomic<pid_t> reporting_thread = 0;
constinit char report[32 * 1024];
constinit char spare_stack[64 * 1024];  // For when the stack has overflowed.

bool is_fault(const siginfo_t& cause) { return cause.si_code > 0; }

// Its environment is empty, since the rank's may preload the library that has crashed.
bool print_with_names() {
  char* const arguments[] = {const_cast<char*>(naming_program), report, nullptr};
  char* const environment[] = {nullptr};
  pid_t child = 0;
  if (::posix_spawn(&child, naming_program, nullptr, nullptr, arguments, environment) != 0) return false;
  int status = 0;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return status == 0;
}

void print_report(const siginfo_t& cause) {
  Site sites[most_frames];
  const std::size_t frames = interrupted_stack(sites);
  char* const end = report + sizeof report - 1;
  char* next = fmt::format_to_n(report, end - report, "tessera: rank {} (pid {} on {}) got {}", rank(),
                                own_pid, host_name(), standard_signal_name(cause.si_signo))
                   .out;
  if (is_fault(cause) && (cause.si_signo == SIGSEGV || cause.si_signo == SIGBUS))
    next = fmt::format_to_n(next, end - next, " at address {}", cause.si_addr).out;
  const char* const stack = next;
  for (std::size_t frame = 0; frame < frames; ++frame) {
    next = fmt::format_to_n(next, end - next, "\n  {} ", frame == 0 ? "in" : "by").out;
    next += write_mark(sites[frame], {next, end});
  }
  if (!tolerates_faults() && !member().memory.first_to_say({stack, next})) {
    ::sleep(seconds_for_the_report);
  } else if (!print_with_names()) {
    *next++ = '\n';
    std::replace_if(
        report, next, [](char letter) { return letter == mark_begins || letter == mark_ends; }, ' ');
    write_to_stderr({report, next});
  }
}

void on_signal(int signal, siginfo_t* cause, void*) {
  pid_t earlier = 0;
  if (cause != nullptr && ::getpid() == own_pid &&
      reporting_thread.compare_exchange_strong(earlier, plugin::thread_id())) {
    print_report(*cause);
  } else if (earlier != 0 && earlier != plugin::thread_id()) {
    ::sleep(seconds_for_the_report);
  }
  std::signal(signal, SIG_DFL);
  // A fault comes again by itself, so the core shows its instruction and address.
  if (cause == nullptr || !is_fault(*cause)) ::raise(signal);
}

}  // namespace

void report_crashes() {
  if (!is_wanted || std::exchange(own_pid, ::getpid()) != 0) return;
  static Immortal<std::string> program(installation_prefix() + "/libexec/tessera_stack");
  naming_program = program->c_str();

  struct sigaction action {};
  action.sa_sigaction = on_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  bool handles_any = false;
  for (const int signal : fatal_signals) {
    struct sigaction found {};
    if (::sigaction(signal, nullptr, &found) == 0 && found.sa_handler == SIG_DFL)
      handles_any |= ::sigaction(signal, &action, nullptr) == 0;
  }
  stack_t stack{};
  if (handles_any && ::sigaltstack(nullptr, &stack) == 0 && (stack.ss_flags & SS_DISABLE) != 0) {
    stack = {.ss_sp = spare_stack, .ss_flags = 0, .ss_size = sizeof spare_stack};
    ::sigaltstack(&stack, nullptr);
  }
}

}  // namespace tessera::runtime
