#include "instance/progress_thread.hpp"

#include <pthread.h>

#include <cstring>
#include <tessera/quiet_thread.hpp>

#include "core/mca/parameters.hpp"
#include "engine/messaging/progress.hpp"
#include "runtime/messages.hpp"

namespace tessera::progress_thread {
namespace {

using namespace std::chrono_literals;

const Param<bool> wanted{"mpi_async_progress", false,
                         "Start a thread that moves nonblocking messages, collectives and one-sided "
                         "operations while the program computes"};

constinit pthread_t thread{};
constinit bool stopping = false;

void work_until_stopped() {
  Backoff backoff;
  while (!stopping) {
    flush_transports();
    if (progress()) {
      backoff.reset();
    } else if (!backoff.pause() && !stopping) {
      concurrency.progress_thread_is_asleep = true;
      backoff.sleep(may_sleep_long() ? std::chrono::nanoseconds{1h} : 1ms, &worker_networks);
      concurrency.progress_thread_is_asleep = false;
      doubt_shown_wait();
    }
    library_lock::give_way();
  }
}

void* run(void*) {
  library_lock::acquire();
  try {
    work_until_stopped();
  } catch (const std::exception& error) {
    say_and_end_job(fmt::format("the thread of mpi_async_progress failed: {}", error.what()));
  }
  library_lock::release();
  return nullptr;
}

// A forked child must not inherit the lock as held by the progress thread, which it lacks: its exit handlers
// may call MPI_Finalized.
constinit thread_local bool locked_for_fork = false;

void before_fork() {
  locked_for_fork = !library_lock::held();
  // By the mutexes: with only a bias, the progress thread could be holding one as it waits to revoke that.
  if (locked_for_fork) library_lock::acquire_slowly(this_thread(), all_locks);
}

void after_fork() {
  if (locked_for_fork) library_lock::release();
}

void after_fork_in_child() {
  concurrency.has_progress_thread = false;
  after_fork();
}

}  // namespace

void start_if_wanted() {
  if (!wanted || concurrency.has_progress_thread) return;
  [[maybe_unused]] static const int once = pthread_atfork(before_fork, after_fork, after_fork_in_child);
  const plugin::BlockedSignals blocked;
  if (const int cause = pthread_create(&thread, nullptr, run, nullptr); cause != 0)
    fail(MPI_ERR_OTHER, "cannot start the thread of mpi_async_progress: {}; see \"ulimit -u\" and \"-v\"",
         std::strerror(cause));
  pthread_setname_np(thread, "mpi-progress");
  concurrency.has_progress_thread = true;
}

void stop() {
  if (!concurrency.has_progress_thread) return;
  stopping = true;
  wake_own_threads();
  {
    const Unlocked unlocked;
    pthread_join(thread, nullptr);
  }
  concurrency.has_progress_thread = stopping = false;
}

}  // namespace tessera::progress_thread
