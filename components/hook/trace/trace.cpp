// --trace: writes each rank's calls to one file, in Chrome's trace event format.
#include <fmt/core.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <iterator>
#include <tessera/json.hpp>
#include <tessera/linux.hpp>
#include <unordered_map>

#include "arrows.hpp"
#include "trace_file.hpp"

namespace {

using namespace tessera::trace;
using tessera::plugin::json_string;
using tessera::plugin::thread_id;

// What a rank loses if it is killed, at most.
constexpr std::size_t most_unwritten_bytes = std::size_t{256} << 10;
constexpr Nanoseconds longest_unwritten_time = 100'000'000;

// Polls that follow each other so closely are one event.
constexpr Nanoseconds longest_gap_in_polling = 10'000'000;

std::string label(std::string_view kind, int rank, int thread, std::string_view name) {
  return fmt::format(
      ",\n"
      R"({{"name":"{}","ph":"M","pid":{},"tid":{},"args":{{"name":{}}}}})",
      kind, rank, thread, json_string(name));
}

const char* file_name() {
  if (const char* name = hook_services().output_file("mpi_trace")) return name;
  throw StartFailure{MPI_ERR_ARG,
                     "there is no file to write to. Give --trace (the parameter mpi_trace) one."};
}

// Keeps only the latest events in memory. If the file takes no more, it says so once and drops the rest.
class Trace {
 public:
  static constexpr bool takes_samples = true;

  Trace() {
    events_ = label("process_name", rank_, 0,
                    fmt::format("rank {} on {}", rank_, services().job->host_name(rank_)));
    flush();
  }

  void call_begins(const tessera_hook_call& call) {
    if (given_up_) return;
    const auto [thread, is_new] = threads_.try_emplace(call.thread);
    thread->second.matched.reset();
    if (!is_new) return;
    char name[16] = "";
    pthread_getname_np(pthread_self(), name, sizeof name);
    events_ += label("thread_name", rank_, call.thread, name);
  }

  void call_ends(const tessera_hook_call& call) try {
    if (!is_recording()) return;
    Thread& thread = threads_[call.thread];
    const bool polls = (call.kinds & TESSERA_CALL_POLLS) != 0;
    std::optional<tessera_hook_call>& polling = thread.polling;
    if (polls && polling && call.start - (polling->start + polling->duration) < longest_gap_in_polling) {
      polling->duration = call.start + call.duration - polling->start;
      polling->weight += call.weight;
    } else {
      end_polling(thread);
      if (polls) {
        polling.emplace(call).communicator = nullptr;  // That text lasts only for now.
      } else {
        add_call(call, thread.matched);
      }
    }
    if (events_.size() > most_unwritten_bytes ||
        call.start + call.duration > last_flush_ + longest_unwritten_time)
      flush();
  } catch (const std::bad_alloc&) {
    give_up(ENOMEM);
  }

  void message_sent(const tessera_hook_message& message) {
    add_arrow_end(R"("s")", sent_.next(services().job->self(), message.peer, message));
  }

  void message_matched(const tessera_hook_message& message) {
    if (message.is_internal == 0) threads_[thread_id()].matched = message;
    add_arrow_end(R"("f","bp":"e")", matched_.next(message.peer, services().job->self(), message));
  }

  void control(int level) { is_paused_ = level == 0; }

  void flush() try {
    if (process_ != getpid()) given_up_ = true;  // A forked child would write its parent's events again.
    for (auto& [number, thread] : threads_) end_polling(thread);
    if (!given_up_ && !events_.empty())
      if (const int error = file_.append(events_)) give_up(error);
    events_.clear();
    last_flush_ = now();
  } catch (const std::bad_alloc&) {
    give_up(ENOMEM);
  }

  void process_ends(bool /*aborts*/) { flush(); }

 private:
  struct Thread {
    std::optional<tessera_hook_call> polling;     // The polls that are not yet written, as one call.
    std::optional<tessera_hook_message> matched;  // The latest in its current call.
  };

  bool is_recording() const { return !given_up_ && !is_paused_; }

  // Times are in microseconds.
  void begin_event(std::string_view name, std::string_view phase, int thread, Nanoseconds time) {
    const Nanoseconds start = std::max<Nanoseconds>(time + file_.clock_offset(), 0);
    fmt::format_to(std::back_inserter(events_),
                   ",\n"
                   R"({{"name":"{}","ph":{},"pid":{},"tid":{},"ts":{}.{:03})",
                   name, phase, rank_, thread, start / 1000, start % 1000);
  }

  // A call's name is a C identifier, and needs no escaping.
  void add_call(const tessera_hook_call& call, const std::optional<tessera_hook_message>& matched) {
    const auto out = std::back_inserter(events_);
    begin_event(call.name, R"("X")", call.thread, call.start);
    fmt::format_to(out, R"(,"dur":{}.{:03},"args":{{"site":{})", call.duration / 1000, call.duration % 1000,
                   name_of(call.site));
    if (call.weight > 1) fmt::format_to(out, R"(,"calls":{})", call.weight);
    if (call.bytes != 0) fmt::format_to(out, R"(,"bytes":{})", call.bytes);
    // What a receive has matched says more than its wildcards.
    const bool has_matched =
        matched && (call.kinds & (TESSERA_CALL_SENDS | TESSERA_CALL_RECEIVES)) == TESSERA_CALL_RECEIVES;
    const std::int64_t peer =
        call.peer < 0 && has_matched ? static_cast<std::int64_t>(matched->peer) : call.peer;
    const int tag = call.tag < 0 && has_matched ? matched->tag : call.tag;
    if (peer >= 0) fmt::format_to(out, R"(,"peer":{})", static_cast<std::uint32_t>(peer));
    if (tag >= 0) fmt::format_to(out, R"(,"tag":{})", tag);
    if (call.communicator != nullptr)
      fmt::format_to(out, R"(,"communicator":{})",
                     json_string(hook_services().name_sites(call.communicator)));
    events_ += "}}";
  }

  void end_polling(Thread& thread) {
    if (const auto polling = std::exchange(thread.polling, std::nullopt); polling && !given_up_)
      add_call(*polling, std::nullopt);
  }

  void add_arrow_end(std::string_view phase, std::optional<std::uint64_t> number) {
    if (!number || !is_recording()) return;
    begin_event("message", phase, thread_id(), now());
    fmt::format_to(std::back_inserter(events_), R"(,"cat":"message","id":{}}})", *number);
  }

  const std::string& name_of(std::uint64_t site) {
    std::string& name = site_names_[site];
    if (name.empty())
      name = json_string(hook_services().name_sites(std::string{hook_services().mark_site(site)}.c_str()));
    return name;
  }

  void give_up(int error) {
    given_up_ = true;
    std::string{}.swap(events_);
    const std::string text =
        fmt::format("the trace in \"{}\" ends early: {}", file_.path(), std::strerror(error));
    if (hook_services().is_first(text.c_str()) != 0) hook_services().print(text.c_str());
  }

  TraceFile file_{file_name()};
  int rank_ = static_cast<int>(services().job->self());
  pid_t process_ = getpid();
  std::unordered_map<int, Thread> threads_;
  std::unordered_map<std::uint64_t, std::string> site_names_;  // As JSON.
  ArrowNumbers sent_;
  ArrowNumbers matched_;
  std::string events_;
  Nanoseconds last_flush_ = now();
  bool given_up_ = false;
  bool is_paused_ = false;
};

constexpr tessera_hook table = hook_table<Trace>();

}  // namespace

TESSERA_COMPONENT(.framework = "hook", .interface_version = TESSERA_HOOK_VERSION, .name = "trace",
                  .description = "A timeline of the MPI calls, for --trace", .priority = 20,
                  .interface = &table, .needed_when = "requested")
