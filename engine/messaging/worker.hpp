// A worker is all that moves messages: btl instances, peers, matching queues, activities and pools. Each
// communicator points to one. Each has a lock of its own, so threads on different workers never contend.
#pragma once

#include <array>
#include <atomic>
#include <cstdlib>
#include <list>
#include <memory>
#include <unordered_map>

#include "core/sync/attendance.hpp"
#include "engine/messaging/activity_list.hpp"
#include "engine/messaging/devices/device_transfers.hpp"
#include "engine/messaging/failures.hpp"
#include "engine/messaging/matching/unexpected_messages.hpp"
#include "engine/messaging/outgoing.hpp"
#include "engine/messaging/revocation.hpp"
#include "engine/messaging/single_copy.hpp"

namespace tessera {

// Takes the messages of a class of traffic for which nobody posts receives, and keeps what the worker needs
// for that class. A subclass names it as `static constexpr Traffic traffic`.
class TrafficHandler {
 public:
  virtual ~TrafficHandler() = default;

  // Called from within a btl's progress. The message's data may be yet to come.
  virtual void on_message(Ref<Message> message) = 0;
};

class Worker {
 public:
  // It talks to the workers with the same index in other processes.
  Worker(Process self, int job_size, bool tolerates_faults, int index = 0);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();  // Its communicators and requests must be gone.

  // The process's workers, oldest first. A tool's thread may ask without the lock; this pairs with the store
  // in the constructor.
  static Worker* first() { return first_.load(std::memory_order_acquire); }
  Worker* next() const { return next_.load(std::memory_order_acquire); }
  static Worker& at(int index) { return *by_index_[index]; }  // Its lock must be in use.

  int index() const { return index_; }
  LockSet lock() const { return LockSet{1} << index_; }

  Process self() const { return self_; }
  int job_size() const { return static_cast<int>(job_size_); }

  // Connects on first use, and throws if no transport reaches the process. The job's own peers last as long
  // as the worker, since a fast rank's next session may write to a rank that is still closing its last one.
  Peer& peer_of(Process process) {
    Peer* peer = process < job_size_ ? peers_[process] : nullptr;
    return peer != nullptr ? *peer : find_or_make_peer(process);
  }
  Peer* find_peer(Process process);  // Null if the two have never talked.

  // For a process of a remote job that has exited, and that nothing refers to any more.
  void forget_peer(Process process);

  // These also apply the deaths and revocations that are known already.
  Ref<Communicator> make_communicator(Ref<const Group> group, ContextId context, std::uint32_t session,
                                      Ref<const ErrorHandler> handler);
  void set_context(Communicator& communicator, ContextId context);
  void make_inter(Communicator& communicator, Communicator::Bridge bridge);

  Ref<Request> make_request(Ref<Communicator> on = {}) { return *requests.create(std::move(on), lock()); }

  // All sends that finish at once share this request.
  Ref<Request> completed_request() const { return completed_; }

  // A new request, whose activity progress advances until it is done.
  Ref<Request> start_activity(std::unique_ptr<Activity> activity, Ref<Communicator> on = {});

  // Made on first use. Until then, messages of its class are dropped.
  template <class Handler>
  Handler& handler() {
    std::unique_ptr<TrafficHandler>& entry = handlers_[static_cast<std::size_t>(Handler::traffic)];
    if (!entry) entry = std::make_unique<Handler>();
    return static_cast<Handler&>(*entry);
  }
  TrafficHandler* handler_of(Traffic traffic) const {
    return handlers_[static_cast<std::size_t>(traffic)].get();
  }

  // Both return whether anything happened.
  bool move_frames() {
    const bool received = transports.progress();
    return outgoing.flush() || received;
  }

  bool poll(Reach reach = Reach::all) {
    const bool moved = move_frames();
    return (!activities.empty() && activities.poll(reach)) || moved;
  }

  Attendance attendance;
  Pool<Request> requests;
  Pool<Message> messages;
  btl::Transports transports;
  Outgoing outgoing;
  ActivityList activities;

  // All contexts share these two, so a message for a communicator that is not made yet simply waits.
  PostedQueue<Request> posted;
  UnexpectedMessages unexpected;

  SingleCopy single_copy{*this};
  DeviceTransfers device_transfers;
  Failures failures;
  Revocations revocations{*this};
  Count credit_in_reserve;

 private:
  Peer& find_or_make_peer(Process process);

  static inline constinit std::atomic<Worker*> first_{nullptr};
  static inline constinit Worker* by_index_[lock_count] = {};

  // Other threads read these, so they lie apart from what changes.
  alignas(128) std::atomic<Worker*> next_{nullptr};
  int index_;
  Process self_;
  Process job_size_;
  // By rank. It comes from calloc, so that only the pages in use cost memory.
  std::unique_ptr<Peer*[], decltype(&std::free)> peers_;
  std::list<Peer> job_peers_;
  std::unordered_map<Process, Peer> remote_job_peers_;
  std::array<std::unique_ptr<TrafficHandler>, 1U << traffic_bits> handlers_;
  Ref<Request> completed_ = make_request();
};

// For what belongs to no communicator. It exists from the first instance on.
inline Worker& main_worker() {
  TESSERA_ASSERT(Worker::first() != nullptr, "an instance has been opened");
  return *Worker::first();
}

// Visits the workers whose locks the caller holds.
template <class Visit>
void for_each_worker(Visit visit) {
  Worker* worker = Worker::first();
  if (!library_lock::locks.has_several_in_use() || !this_thread().is_narrow()) [[likely]] {
    for (; worker != nullptr; worker = worker->next()) visit(*worker);
  } else {
    for_each_lock(this_thread().held(), [&](int index) { visit(Worker::at(index)); });
  }
}

inline Ref<Request> make_request(Communicator& on) { return on.worker().make_request(on); }

inline Ref<Request> start_activity(Communicator& on, std::unique_ptr<Activity> activity) {
  return on.worker().start_activity(std::move(activity), on);
}

// Has progress advance the activity of a request that exists already.
inline void drive(Request& request) {
  (request.communicator ? request.communicator->worker() : main_worker()).activities.add(request);
}

}  // namespace tessera
