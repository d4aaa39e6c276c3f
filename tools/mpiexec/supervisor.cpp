#include "tools/mpiexec/supervisor.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <chrono>

#include "tools/mpiexec/output.hpp"
#include "tools/mpiexec/processes.hpp"
#include "tools/mpiexec/ranks.hpp"

namespace tessera::launcher {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using Time = Clock::time_point;

constexpr Time never = Time::max();
constexpr auto tick_interval = 100ms;
constexpr auto time_for_last_words = 100ms;  // When one rank fails, another may be about to print why.
constexpr auto time_to_tidy_up = 4s;         // From a signal that ranks can catch to SIGKILL.
constexpr auto time_for_stragglers = 1s;     // For what outlives the ranks, such as a "tee" behind one.
constexpr auto double_signal_time = 500ms;   // timeout(1) sends each signal twice; a person is slower.

// True once, when the time has come.
bool passed(Time& deadline) {
  if (Clock::now() < deadline) return false;
  deadline = never;
  return true;
}

Descriptor empty_input() {
  if (Descriptor null(::open("/dev/null", O_RDONLY | O_CLOEXEC)); null) return null;
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) cannot("make a pipe");
  ::close(ends[1]);
  return Descriptor(ends[0]);
}

class Supervisor {
 public:
  Supervisor(const Plan& plan, const Signals& signals)
      : plan_(plan), signals_(signals), output_(plan.output, plan.size()), ranks_(plan) {
    if (plan.timeout_seconds > 0) time_limit_ = Clock::now() + std::chrono::seconds(plan.timeout_seconds);
  }

  void start(const Inheritance& inheritance, std::vector<Descriptor>& inputs) try {
    const Descriptor nothing = empty_input();
    for (Descriptor& input : inputs) {
      const auto [output, errors] = output_.connect_next_rank();
      ranks_.start_next(inheritance, input ? input.get() : nothing.get(), output.get(), errors.get());
      input.close();
      take_signals();
      if (interrupted_at_ != never) break;
    }
  } catch (const Refusal& refusal) {
    output_.say(refusal.what());
    end_job(refusal.status, "");
  }

  int run() {
    while (ranks_.running() > 0) step();

    // After an interrupt, a wrapper may be gone while the program behind it still tidies up.
    Time patience =
        interrupted_at_ != never ? interrupted_at_ + time_to_tidy_up : Clock::now() + time_for_stragglers;
    while (reap_all() && !killed_ && Clock::now() < patience) {
      step();
      if (output_.holding_ranks_back() && !ending_) patience = Clock::now() + time_for_stragglers;
    }
    kill_descendants();

    output_.finish();
    pump_output();
    while (!output_.delivered() && !(killed_ && told_to_end_)) step();
    return status_;
  }

 private:
  void step() {
    std::vector<pollfd> interests{{signals_.descriptor(), POLLIN, 0}};
    output_.add_interests(interests);
    const Time wake_at = std::min({next_tick_, time_limit_, terminate_at_, kill_at_});
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(wake_at - Clock::now());
    ::poll(interests.data(), interests.size(), static_cast<int>(std::max(wait, 0ms).count()));

    if (interests.front().revents != 0) take_signals();
    if (passed(next_tick_)) tick();
    if (passed(time_limit_)) time_out();
    if (passed(terminate_at_)) ask_to_end(SIGTERM);
    if (passed(kill_at_)) kill_ranks();
    pump_output();
  }

  void pump_output() {
    output_.pump();
    if (const auto& trouble = output_.trouble(); trouble && !ending_) {
      end_job(trouble->status, trouble->message + "; ending the job.");
      output_.pump();
    }
  }

  void take_signals() {
    while (const auto event = signals_.next()) {
      const int signal = static_cast<int>(event->ssi_signo);
      if (signal == SIGCHLD) {
        reap(static_cast<pid_t>(event->ssi_pid));  // Of several that ended, the signal names the first.
        reap_all();
      } else if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP) {
        interrupt(signal);
      } else if (signal == SIGQUIT) {
        output_.say("where the ranks are now:" + where_is_everyone(ranks_.scan()));
      } else if (signal == Signals::orphaned()) {
        abandon();
      } else {
        ranks_.signal_all(signal);
      }
    }
  }

  // Returns what waitpid did.
  pid_t reap(pid_t which) {
    int wait_status = 0;
    const pid_t pid = ::waitpid(which, &wait_status, WNOHANG | WUNTRACED);
    if (pid > 0) report(ranks_.on_status(pid, wait_status));
    return pid;
  }

  // Returns whether any child is left.
  bool reap_all() {
    pid_t pid = 0;
    do pid = reap(-1);
    while (pid > 0);
    return pid == 0;
  }

  void report(const std::optional<Failure>& failure) {
    if (!failure || ending_) return;
    output_.catch_up_with(failure->rank);
    if (failure->ends_job) {
      end_job(failure->status, failure->message + (ranks_.running() > 0 ? "; ending the job." : "."));
    } else if (status_ == 0) {
      status_ = failure->status;
      output_.say(failure->message + '.');
    }
  }

  void tick() {
    next_tick_ = Clock::now() + tick_interval;
    output_.tick();
    if (!ending_ && ranks_.running() > 0) report(ranks_.inspect());
    if (ending_) return;

    Scan scan = ranks_.scan();
    if (proves_deadlock(last_scan_, scan) && ranks_.all_unattended())
      end_job(status::failed,
              "deadlock: every rank waits in MPI, and nothing in flight can wake one; ending the job." +
                  where_is_everyone(scan));
    last_scan_ = std::move(scan);
  }

  void time_out() {
    told_to_end_ = true;
    end_job(status::timed_out, fmt::format("timeout: the time limit of {} s has passed; ending the job.{}",
                                           plan_.timeout_seconds, where_is_everyone(ranks_.scan())));
  }

  // The first cause gives the status and the message; what follows from it is not news.
  void end_job(int status, const std::string& message) {
    if (std::exchange(ending_, true)) return;
    if (status_ == 0) status_ = status;
    if (!message.empty()) output_.say(message);
    terminate_at_ = Clock::now() + time_for_last_words;
  }

  void interrupt(int signal) {
    told_to_end_ = true;
    if (interrupted_at_ != never) {
      if (Clock::now() > interrupted_at_ + double_signal_time) kill_ranks();
      return;
    }
    interrupted_at_ = Clock::now();
    end_job(status::after_signal(signal), fmt::format("got {}; ending the job.", signal_name(signal)));
    ask_to_end(signal);
  }

  void ask_to_end(int signal) {
    ranks_.signal_all(signal);
    ranks_.signal_all(SIGCONT);
    terminate_at_ = never;
    kill_at_ = std::min(kill_at_, Clock::now() + time_to_tidy_up);
  }

  void kill_ranks() {
    ranks_.signal_all(SIGKILL);
    killed_ = true;
  }

  // Nobody is left to take a status.
  [[noreturn]] void abandon() {
    kill_ranks();
    kill_descendants();
    ::_exit(status::failed);
  }

  const Plan& plan_;
  const Signals& signals_;
  Output output_;
  Ranks ranks_;
  Scan last_scan_;

  int status_ = 0;
  bool ending_ = false;
  bool told_to_end_ = false;  // By a signal or the time limit, so output that nobody reads may be dropped.
  bool killed_ = false;
  Time next_tick_ = Clock::now() + tick_interval;
  Time time_limit_ = never;
  Time interrupted_at_ = never;
  Time terminate_at_ = never;
  Time kill_at_ = never;
};

}  // namespace

int supervise(const Plan& plan, const Signals& signals, const Inheritance& inheritance,
              std::vector<Descriptor> inputs) {
  Supervisor supervisor(plan, signals);
  supervisor.start(inheritance, inputs);
  return supervisor.run();
}

}  // namespace tessera::launcher
