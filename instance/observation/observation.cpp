#include "instance/observation/observation.hpp"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include <tessera/keyed_hash.hpp>

#include "core/base/hash.hpp"
#include "core/base/immortal.hpp"
#include "core/mca/parameters.hpp"
#include "core/mca/trace_names.hpp"
#include "core/os/messages.hpp"
#include "engine/messaging/stall.hpp"
#include "instance/call_mode.hpp"
#include "instance/observation/profile.hpp"
#include "instance/observation/trace.hpp"
#include "runtime/job.hpp"
#include "runtime/membership.hpp"

namespace tessera::observation {
namespace {

const Param<bool> profile_wanted{"mpi_profile", false,
                                 "At the end, print the calls, bytes and time of each MPI function"};
const Param<const char*> trace_path{trace_parameter, "",
                                    "Write a timeline of the MPI calls to this file, as Chrome trace JSON"};

struct Recorder {
  // Not the library's lock, which most calls do not take while some may come from any thread.
  std::mutex mutex;
  pid_t process = getpid();
  Nanoseconds started = now();
  std::vector<Record> open_calls;  // Of all threads; a thread's innermost is its last.
  std::optional<Tally> tally;      // From the opening of an instance until its profile is taken.
  std::optional<Trace> trace;

  // A forked child has a copy of all this, but is not the rank.
  bool is_ours() const { return process == getpid(); }

  auto innermost_call_of(int thread) {
    return std::find_if(open_calls.rbegin(), open_calls.rend(),
                        [&](const Record& call) { return call.thread == thread; });
  }

  void add(const Record& call) {
    if (trace) trace->add(call);
    if (tally) tally->add(call);
  }
};

constinit Recorder* recorder = nullptr;
constinit thread_local int own_thread = 0;
constinit thread_local int unrecorded_calls = 0;  // Those that this thread began while memory was short.

// The caller holds the recorder's mutex.
int identify_thread() {
  if (own_thread != 0) return own_thread;
  char name[16] = "";
  pthread_getname_np(pthread_self(), name, sizeof name);
  if (recorder->trace) recorder->trace->name_thread(gettid(), name);
  return own_thread = gettid();
}

std::string trace_file_name() {
  if (runtime::launcher().job().started_by_rank == 0) return *trace_path;
  return trace_file_beside(*trace_path, fmt::format("pid-{}", getpid()));
}

void flush_trace() {
  const std::lock_guard guard{recorder->mutex};
  if (recorder->trace) recorder->trace->flush();
}

// For a process that ends without MPI_Finalize, and so without meeting the other ranks.
void finish_alone(bool aborts) noexcept try {
  if (recorder == nullptr || !recorder->is_ours()) return;
  // A signal handler may have interrupted the holder, so this does not wait for long.
  std::unique_lock lock{recorder->mutex, std::defer_lock};
  for (int tries = 0; !lock.try_lock(); ++tries) {
    if (tries == 100) return;
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
  for (Record call : recorder->open_calls) {
    call.duration = now() - call.start;
    recorder->add(call);
  }
  if (recorder->trace) recorder->trace->flush();
  if (recorder->tally && (aborts ? message_hooks().first_to_say("mpi_profile") : runtime::rank() == 0))
    say(recorder->tally->profile(runtime::rank()).table(runtime::size()));
  recorder->tally.reset();
  recorder->trace.reset();
} catch (const std::bad_alloc&) {
  write_to_stderr("tessera: there is not enough memory to print the profile\n");
}

// Unlike a handler given to atexit, this runs after all of the user's, which may call MPI_Finalize.
[[gnu::destructor]] void finish_at_exit() { finish_alone(false); }

}  // namespace

void start() {
  const bool traces = **trace_path != '\0';
  if (!profile_wanted && !traces) return;
  static Immortal<Recorder> the_recorder;
  recorder = &*the_recorder;
  const std::lock_guard guard{recorder->mutex};
  if (traces && !is_on()) {
    const std::uint64_t job =
        plugin::keyed_hash(runtime::job_services().secret(), {stable_hash("mpi_trace")});
    recorder->trace.emplace(TraceFile{trace_file_name(), job, message_hooks().first_to_say}, runtime::rank(),
                            runtime::host_name());
    before_long_sleep = flush_trace;
  }
  if (profile_wanted && !recorder->tally) recorder->tally.emplace();
  runtime::set_last_words([] { finish_alone(true); });
  call_mode |= CallMode::observed;
}

bool is_on() { return (call_mode & CallMode::observed) != 0; }

void record_start_up(const char* name) {
  if (!is_on()) return;
  const std::lock_guard guard{recorder->mutex};
  const Nanoseconds start = recorder->tally ? recorder->tally->started() : recorder->started;
  recorder->add({.name = name, .thread = identify_thread(), .start = start, .duration = now() - start});
}

void begin_call(const char* name) noexcept try {
  if (unrecorded_calls > 0) {
    ++unrecorded_calls;
    return;
  }
  const std::lock_guard guard{recorder->mutex};
  recorder->open_calls.push_back({.name = name, .thread = identify_thread(), .start = now()});
} catch (const std::bad_alloc&) {
  ++unrecorded_calls;
}

void count_bytes(std::int64_t bytes) noexcept {
  if (unrecorded_calls > 0) return;
  const std::lock_guard guard{recorder->mutex};
  recorder->innermost_call_of(own_thread)->bytes += bytes;
}

void end_call() noexcept {
  if (unrecorded_calls > 0) {
    --unrecorded_calls;
    return;
  }
  const Nanoseconds end = now();
  const std::lock_guard guard{recorder->mutex};
  const auto place = recorder->innermost_call_of(own_thread);
  Record call = *place;
  call.duration = end - call.start;
  recorder->open_calls.erase(std::next(place).base());
  if (const auto outer = recorder->innermost_call_of(own_thread); outer != recorder->open_calls.rend())
    outer->nested += call.duration;
  recorder->add(call);
  // With no instance open, this may be the last call before an _exit.
  if (recorder->trace && (call_mode & CallMode::closed) != 0) recorder->trace->flush();
}

std::string take_profile() {
  if (!is_on()) return "";
  const std::lock_guard guard{recorder->mutex};
  const std::optional<Tally> tally = std::exchange(recorder->tally, std::nullopt);
  return tally ? tally->profile(runtime::rank()).serialise() : "";
}

std::string merge_profiles(const std::string& lower, const std::string& higher) {
  if (lower.empty() || higher.empty()) return lower + higher;
  Profile profile = Profile::parse(lower);
  profile.merge(Profile::parse(higher));
  return profile.serialise();
}

void print_profile(const std::string& profile) {
  if (!profile.empty()) say(Profile::parse(profile).table(runtime::size()));
}

}  // namespace tessera::observation
