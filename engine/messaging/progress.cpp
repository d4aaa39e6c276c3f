// Progress where a process has several workers. A narrow call polls those whose locks it holds, and serves
// the others now and then, since its wait may depend on an operation that no thread is waiting for.
#include "engine/messaging/progress.hpp"

namespace tessera {
namespace {

constexpr unsigned polls_per_own_worker = 4;
constexpr unsigned polls_per_search = 32;
// Taking all locks stops the other threads.
constexpr unsigned polls_per_widening = 16;

bool poll_all() {
  bool worked = false;
  for (Worker* worker = Worker::first(); worker != nullptr; worker = worker->next()) worked |= worker->poll();
  return worked;
}

bool poll_widened() {
  const Widened widened;
  return poll_all();
}

bool serve(Worker& worker) {
  const Widened widened{worker.lock()};
  const bool worked = worker.poll(Reach::confined);
  return (worker.activities.take_need_of_all_locks() && poll_widened()) || worked;
}

// Workers whose locks are biased to the caller are as cheap to poll as its own, so they get frequent turns.
bool serve_next_of(LockSet workers, unsigned turn) {
  for (unsigned skipped = turn % std::popcount(workers); skipped > 0; --skipped) workers &= workers - 1;
  return serve(Worker::at(std::countr_zero(workers)));
}

bool serve_unattended(LockSet workers) {
  const auto now = std::chrono::steady_clock::now();
  bool worked = false;
  for_each_lock(workers, [&](int index) {
    Worker& worker = Worker::at(index);
    if (!worker.attendance.is_due(now)) return;
    if (serve(worker)) {
      worked = true;
    } else {
      worker.attendance.note_idle(now);
    }
  });
  return worked;
}

}  // namespace

bool poll_several_workers() {
  CallingThread& thread = this_thread();
  if (!thread.is_narrow()) return poll_all();

  bool worked = false;
  bool needs_all_locks = false;
  for_each_lock(thread.held(), [&](int index) {
    Worker& worker = Worker::at(index);
    worker.attendance.note_poll();
    worked |= worker.poll(Reach::confined);
    needs_all_locks |= worker.activities.take_need_of_all_locks();
  });

  const unsigned turn = ++thread.polls;
  if (needs_all_locks && (thread.has_bias(all_locks) || turn % polls_per_widening == 1))
    return poll_widened() || worked;
  if (turn % polls_per_own_worker != 0) return worked;
  const LockSet others = library_lock::locks.in_use() & ~thread.held();
  const LockSet own = others & thread.biased.load(std::memory_order_relaxed);
  if (own != 0) worked |= serve_next_of(own, turn / polls_per_own_worker);
  if (own != others && turn % polls_per_search == 0) worked |= serve_unattended(others & ~own);
  return worked;
}

}  // namespace tessera
