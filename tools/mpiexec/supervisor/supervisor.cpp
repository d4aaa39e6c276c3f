#include "tools/mpiexec/supervisor/supervisor.hpp"

#include <cstdlib>

#include "tools/mpiexec/diagnosis/buffering.hpp"
#include "tools/mpiexec/diagnosis/interim_reports.hpp"
#include "tools/mpiexec/diagnosis/snapshots.hpp"
#include "tools/mpiexec/node/node_agent.hpp"
#include "tools/mpiexec/supervisor/jobs.hpp"
#include "tools/mpiexec/supervisor/singleton_client.hpp"

namespace tessera::launcher {
namespace {

using namespace std::chrono_literals;

constexpr auto time_for_error_messages = 100ms;  // When one rank fails, another may be about to print why.
constexpr auto time_to_tidy_up = 4s;             // From a signal that ranks can catch to SIGKILL.
constexpr auto time_for_stragglers = 1s;         // For what outlives the ranks, such as a "tee" behind one.
constexpr auto double_signal_time = 500ms;       // timeout(1) sends each signal twice; a person is slower.
constexpr auto time_to_answer = 2s;              // For hosts to reply while the user waits.
constexpr auto time_for_stacks = 20s;
constexpr auto network_scan_interval = 500ms;

int timeout_of(const Options& options) {
  if (options.action == Options::Action::server) return 0;
  if (options.timeout_seconds) return *options.timeout_seconds;
  const char* variable = std::getenv("MPIEXEC_TIMEOUT");
  return variable && *variable ? parse_timeout(variable, "MPIEXEC_TIMEOUT") : 0;
}

std::string table_of(JobNumber number, const Job& job) {
  std::string table = number == first_job ? "" : fmt::format("\n in spawned job {}:", number);
  if (!job.is_over()) table += describe_ranks(job.deadlock_scan().scan());
  for (const std::string& host : job.awaited_hosts()) table += "\n  not started: no answer from " + host;
  return table;
}

class Supervisor {
 public:
  Supervisor(const Options& options, const Signals& signals, const Inheritance& inheritance, Descriptor input,
             const DebuggerLink& debugger)
      : signals_(signals),
        debugger_(debugger),
        shows_stacks_(options.shows_stacks),
        timeout_seconds_(timeout_of(options)),
        input_(std::move(input)),
        tree_(inheritance),
        agent_(tree_, inheritance, input_),
        daemons_(options, tree_),
        output_(options.output),
        jobs_(options, tree_, daemons_, output_) {
    if (options.action == Options::Action::server) singleton_.emplace(tree_);
    if (timeout_seconds_ > 0) time_limit_ = Clock::now() + std::chrono::seconds(timeout_seconds_);
  }

  int run() {
    unless_refused([&] { jobs_.open(input_.get()); });
    while (!is_over()) step();

    grant_time_to_stragglers();
    while (!agent_.is_finished() || tree_.has_messages()) step();

    report_reliance_on_buffering();
    unless_refused([&] {
      for (const std::string& text : interim_reports_.print()) output_.say(text);
    });
    output_.finish();
    pump_output();
    while (!output_.delivered() && !(killed_ && told_to_end_)) step();
    if (singleton_ && ending_) singleton_->order_exit(status_);
    return status_ != 0 ? status_ : jobs_.status_of_deaths();
  }

 private:
  bool is_over() const {
    return jobs_.are_over() &&
           (ending_ || !singleton_ || singleton_->state() != SingletonClient::State::running);
  }

  void step() {
    tree_.flush();
    loop_.wake_on(signals_.descriptor());
    loop_.wake_at(std::min({next_tick_, time_limit_, terminate_at_, kill_at_}));
    tree_.watch(loop_);
    agent_.watch(loop_);
    output_.watch(loop_);
    for (auto& [number, job] : jobs_.all()) job.input().watch(loop_);
    if (singleton_) singleton_->watch(loop_);
    loop_.wait();

    if (loop_.is_ready(signals_.descriptor())) take_signals();
    tree_.receive();
    take_messages();
    agent_.work();
    for (auto& [number, job] : jobs_.all()) job.input().pump();
    if (singleton_) serve_singleton(*singleton_);
    if (passed(next_tick_)) tick();
    if (passed(time_limit_)) time_out();
    if (passed(terminate_at_)) ask_to_end(SIGTERM);
    if (passed(kill_at_)) kill_ranks();
    // Daemons end their ranks by themselves once the link is closed.
    if (passed(leave_at_)) tree_.disconnect_daemons("it has not confirmed the end of its ranks");
    take_messages();
    if (table_due_ != never && (is_table_complete() || passed(table_due_))) show_table();
    pump_output();
  }

  void serve_singleton(SingletonClient& singleton) {
    singleton.pump();
    if (singleton.state() != SingletonClient::State::gone || killed_) return;
    told_to_end_ = true;
    end_job(status::failed, "");
    kill_ranks();
  }

  void take_messages() {
    while (std::optional<RoutedMessage> routed = tree_.next()) {
      const auto dispatch = [&](auto& message) {
        if constexpr (requires { this->handle(routed->from, message); })
          handle(routed->from, message);
        else if constexpr (requires(Job & job) { job.take(routed->from, message); })
          pass_to_job(routed->from, message);
        else
          agent_.take(routed->message);
      };
      unless_refused([&] { std::visit(dispatch, routed->message); });
    }
    jobs_.tidy();
  }

  void pass_to_job(Node node, auto& message) try {
    if (Job* job = jobs_.find(message.job)) job->take(node, message);
  } catch (const std::exception& error) {
    if (!jobs_.fail_spawn(message.job, error.what())) throw;
  }

  void unless_refused(const auto& action) try { action(); } catch (const std::exception& error) {
    end_job(status_of(error), error.what());
  }

  void handle(Node node, const OutputData& printed) { output_.take(node, printed); }
  void handle(Node, const Notice& notice) { output_.say(notice.text); }

  void handle(Node node, const Refused& refused) {
    const std::string message =
        (daemons_.any() ? "on " + daemons_.name_of(node) + ": " : "") + refused.message;
    if (!jobs_.fail_spawn(refused.job, message)) end_job(refused.status, message);
  }

  void handle(Node node, const AskSupervisor& question) { jobs_.serve(node, question.request); }

  void handle(Node, Answer& answer) {
    if (singleton_ && answer.job == first_job) return singleton_->reply(answer);
    Message message = std::move(answer);
    agent_.take(message);
  }

  void handle(Node, Started& host) {
    started_ranks_ += std::ssize(host.processes);
    started_hosts_.push_back(std::move(host));
    const Job* job = jobs_.find(first_job);
    if (job == nullptr || started_ranks_ < job->size()) return;
    debugger_.publish(std::exchange(started_hosts_, {}));
    if (is_started_by_debugger()) tree_.send(everyone, Release{first_job});
  }

  void handle(Node node, Ended& ended) {
    Job* job = jobs_.find(ended.rank.job);
    if (!job) return;
    job->end_rank(ended.rank.rank);
    if (ended.failure)
      handle(node, *ended.failure);
    else if (job->is_initialising())
      jobs_.fail_spawn(
          ended.rank.job,
          fmt::format("rank {} of the spawned job exited without calling MPI_Init", ended.rank.rank));
    interim_reports_.add(ended.rank.job, std::move(ended.interim_reports));
  }

  void handle(Node, const Failure& failure) {
    if (ending_) return;
    output_.catch_up_with(failure.rank);
    if (jobs_.fail_spawn(failure.rank.job, failure.message + " before the job had started")) return;
    if (failure.is_death) {
      output_.say(failure.message + (is_over() ? "." : "; the job goes on without it."));
      jobs_.note_death(failure);
    } else if (failure.ends_job) {
      end_job(failure.status, failure.message + (is_over() ? "." : "; ending the job."));
    } else if (status_ == 0) {
      status_ = failure.status;
      output_.say(failure.message + '.');
    }
  }

  // A lost host is reported even after a failure, since it may be the cause.
  void handle(Node node, const DaemonLost& lost) {
    const std::string message = fmt::format(
        "{} {}{}: {}", lost.had_answered ? "lost host" : "cannot reach host", daemons_.name_of(lost.node),
        node == root ? "" : " from " + daemons_.name_of(node), lost.reason);
    if (!lost.had_answered && !ending_ && jobs_.fail_spawns_on(lost.node, message)) return;
    if (ending_ && lost.had_answered) output_.say(message);
    end_job(status::failed, message);
    for (auto& [number, job] : jobs_.all()) job.lose(lost.node);
  }

  void pump_output() {
    output_.flush();
    for (const auto& [node, credit] : output_.take_credits()) tree_.send(node, credit);
    if (const auto& failure = output_.failure(); failure && !ending_) {
      end_job(failure->status, failure->message + "; ending the job.");
      output_.flush();
    }
  }

  void take_signals() {
    while (const auto event = signals_.next()) {
      const int signal = static_cast<int>(event->ssi_signo);
      if (signal == SIGCHLD)
        agent_.on_child_signal(static_cast<pid_t>(event->ssi_pid));
      else if (Signals::asks_to_end(signal))
        interrupt(signal);
      else if (signal == SIGQUIT)
        ask_for_table("where the ranks are now:");
      else if (signal == Signals::orphaned())
        agent_.abandon();
      else
        tree_.send(everyone, PassSignal{signal});
    }
  }

  void tick() {
    next_tick_ = Clock::now() + tick_interval;
    tree_.tick();
    agent_.tick();
    output_.tick();
    if (singleton_) singleton_->tick();
    if (ending_ || table_due_ != never) return;

    if (is_over() && output_.holding_ranks_back()) grant_time_to_stragglers();
    const bool is_time_to_scan = Clock::now() >= next_scan_;
    if (is_time_to_scan && daemons_.any()) next_scan_ = Clock::now() + network_scan_interval;
    // Each job is judged alone: a rank that another job's processes could wake sets `doubt` in its record.
    for (auto& [number, job] : jobs_.all()) {
      const bool is_stuck = !job.is_over() && !job.is_initialising() && job.shows_deadlock();
      if (is_stuck && std::ranges::none_of(job.deadlock_scan().scan(), &RankSnapshot::holds_sends))
        return end_in_deadlock(number, job);
      if (is_stuck && !buffering_.has_stall()) buffering_.note_stall(table_of(number, job));
      if (is_time_to_scan && !job.deadlock_scan().is_under_way()) job.request_scan(Describe::never);
    }
    if (buffering_.is_due()) report_reliance_on_buffering();
  }

  void end_in_deadlock(JobNumber number, const Job& job) {
    buffering_.note_deadlock();
    const std::string heading =
        "deadlock: every rank waits in MPI, and nothing in flight can wake one; ending the job.";
    if (shows_stacks_) return end_after_table(status::failed, heading);
    end_job(status::failed, heading + table_of(number, job));
  }

  void report_reliance_on_buffering() {
    if (const std::string text = buffering_.take(); !text.empty()) output_.say(text);
  }

  // After an interrupt, a wrapper may be gone while the program behind it still tidies up.
  void grant_time_to_stragglers() {
    const auto time =
        interrupted_at_ == never ? time_for_stragglers : interrupted_at_ + time_to_tidy_up - Clock::now();
    tree_.send(everyone, Finish{static_cast<int>(time / 1ms)});
  }

  void ask_for_table(std::string heading) {
    if (table_due_ != never && table_ends_job_) return;
    table_heading_ = std::move(heading);
    table_due_ = Clock::now() + (shows_stacks_ ? time_for_stacks : time_to_answer);
    for (auto& [number, job] : jobs_.all())
      job.request_scan(shows_stacks_ ? Describe::with_stacks : Describe::always);
  }

  bool is_table_complete() {
    return std::ranges::all_of(jobs_.all(), [](const auto& entry) {
      return entry.second.is_over() || !entry.second.deadlock_scan().is_under_way();
    });
  }

  void show_table() {
    table_due_ = never;
    std::string table;
    for (const auto& [number, job] : jobs_.all()) table += table_of(number, job);
    output_.say(table_heading_ + table);
    if (std::exchange(table_ends_job_, false) && kill_at_ == never) terminate_at_ = Clock::now();
  }

  void time_out() {
    told_to_end_ = true;
    if (!ending_)
      end_after_table(
          status::timed_out,
          fmt::format("timeout: the time limit of {} s has passed; ending the job.", timeout_seconds_));
  }

  // The ranks get no signal until the table of their calls is complete.
  void end_after_table(int status, std::string heading) {
    ask_for_table(std::move(heading));
    table_ends_job_ = true;
    end_job(status, "");
    terminate_at_ = never;
  }

  // The first cause gives the status and the message; later failures are not reported.
  void end_job(int status, const std::string& message) {
    if (std::exchange(ending_, true)) return;
    if (status_ == 0) status_ = status;
    if (!message.empty()) output_.say(message);
    jobs_.close();
    terminate_at_ = Clock::now() + time_for_error_messages;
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
    tree_.send(everyone, End{signal});
    terminate_at_ = never;
    kill_at_ = std::min(kill_at_, Clock::now() + time_to_tidy_up);
  }

  void kill_ranks() {
    tree_.send(everyone, End{SIGKILL});
    killed_ = true;
    if (told_to_end_) leave_at_ = std::min(leave_at_, Clock::now() + time_to_answer);
  }

  const Signals& signals_;
  const DebuggerLink& debugger_;
  bool shows_stacks_;
  int timeout_seconds_;
  Descriptor input_;  // Either the job relays it, or the agent hands it to a local rank.
  EventLoop loop_;
  Tree tree_;
  NodeAgent agent_;
  Daemons daemons_;
  Output output_;
  Jobs jobs_;
  std::optional<SingletonClient> singleton_;
  InterimReports interim_reports_;
  std::vector<Started> started_hosts_;
  std::ptrdiff_t started_ranks_ = 0;
  BufferingReport buffering_;

  int status_ = 0;
  bool ending_ = false;
  bool told_to_end_ = false;  // By a signal or the time limit, so output that nobody reads may be dropped.
  bool killed_ = false;
  std::string table_heading_;
  bool table_ends_job_ = false;
  Time table_due_ = never;
  Time next_tick_ = Clock::now() + tick_interval;
  Time next_scan_ = Clock::now();
  Time time_limit_ = never;
  Time interrupted_at_ = never;
  Time terminate_at_ = never;
  Time kill_at_ = never;
  Time leave_at_ = never;
};

}  // namespace

int supervise(const Options& options, const Signals& signals, const Inheritance& inheritance,
              Descriptor input, const DebuggerLink& debugger) {
  return Supervisor(options, signals, inheritance, std::move(input), debugger).run();
}

}  // namespace tessera::launcher
