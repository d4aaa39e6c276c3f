// Blocking, nonblocking and persistent collectives differ only in who advances the component's task.
#include <tessera/coll/memory.hpp>

#include "engine/collective/collective.hpp"
#include "engine/collective/hidden_duplicate.hpp"
#include "engine/collective/staging.hpp"
#include "engine/messaging/failure_monitor.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/objects/error/error_codes.hpp"

namespace tessera {
namespace {

struct DestroyTask {
  void operator()(tessera_coll_task* task) const { task->destroy(task); }
};
using Task = std::unique_ptr<tessera_coll_task, DestroyTask>;

using coll::Sequence;

constexpr std::uint64_t calls_per_epoch = coll::tags_per_sequence / TESSERA_COLL_TAGS;

// A call may outlast any number of later ones, which would reuse its tag. So each time that a sequence's tags
// wrap, its calls go on in a new hidden duplicate of the communicator.
[[gnu::noinline]] void move_to_latest_epoch(Collective& collective, std::uint32_t sequence,
                                            std::uint64_t number) {
  Communicator& communicator = collective.communicator();
  Ref<Communicator>& epoch = communicator.latest_epochs[sequence];
  if (number % calls_per_epoch == 0) {
    library_lock::widen();
    epoch = hidden_duplicate(communicator, number + sequence);
  }
  collective.move_to(*epoch);
}

// A collective gets its tag when it is made, which all ranks do in the same order.
void give_tag(Collective& collective, Sequence sequence) {
  const auto range = static_cast<std::uint32_t>(sequence);
  const std::uint64_t number = collective.communicator().collectives_made[range]++;
  collective.tag = static_cast<std::int32_t>(range * coll::tags_per_sequence +
                                             number % calls_per_epoch * TESSERA_COLL_TAGS);
  // Blocking calls end in order, and their messages match in order, so they can reuse tags unless nonblocking
  // calls share their sequence.
  if (number >= calls_per_epoch &&
      (sequence != Sequence::blocking || collective.communicator().collectives.agreed().has_one_order))
      [[unlikely]]
    move_to_latest_epoch(collective, range, number);
}

[[noreturn, gnu::noinline]] void raise(int result, const Communicator& communicator) {
  if (result == TESSERA_COLL_DECLINED) {
    fail(MPI_ERR_UNSUPPORTED_OPERATION,
         "no coll component that all ranks have offers this operation on {}; allow {} in the parameter "
         "\"coll\"",
         communicator.describe(), communicator.is_inter() ? "inter" : "basic");
  }
  if (result == MPI_ERR_TRUNCATE)
    fail(result, "another rank sent more than this one's count and datatype allow");
  fail(result, "the operation failed on {}: {}", communicator.describe(), class_text(result));
}

// Null if the collective is done already.
Task start_task(Collective& collective) {
  if (collective.communicator().has_failure) [[unlikely]]
    throw_if_failed(collective.communicator());
  Communicator& communicator = collective.communicator();
  tessera_coll_task* task = nullptr;
  const int result = communicator.collectives.start(collective, &task);
  if (result != MPI_SUCCESS) raise(result, communicator);
  if (!communicator.has_concurrent_collectives.load(std::memory_order_relaxed) &&
      communicator.collectives.is_concurrent()) [[unlikely]]
    communicator.has_concurrent_collectives.store(true, std::memory_order_release);
  return Task{task};
}

// After a failure the task is not advanced, since it could forward data that never arrived.
[[gnu::cold, gnu::noinline]] Step give_up(const Communicator& communicator) {
  const Widened widened;
  if (!has_data_in_flight(communicator)) throw_if_failed(communicator);
  return Step::waiting;
}

Step advance_task(tessera_coll_task& task, const Collective& collective) {
  if (collective.communicator().has_failure) [[unlikely]]
    return give_up(collective.communicator());
  const int result = task.advance(&task);
  if (result == TESSERA_COLL_WAITING) return Step::waiting;
  if (result == TESSERA_COLL_ADVANCED) return Step::advanced;
  if (result != MPI_SUCCESS) raise(result, collective.communicator());
  return Step::done;
}

class CollectiveActivity : public Activity, public plugin::Recycled {
 public:
  CollectiveActivity(Collective&& collective, bool persistent)
      : collective_{std::move(collective)}, persistent_{persistent} {}

  bool is_persistent() const override { return persistent_; }
  bool is_confined() const override { return collective_.communicator().has_concurrent_collectives; }

  void start(Request& request) override {
    // A failed process is reported when the request ends, and not by the call that starts it.
    if (collective_.communicator().has_failure) return drive(request);
    task_ = start_task(collective_);
    if (task_) return drive(request);
    request.begin();
    request.finish();
  }

  Step advance(Request&) override {
    Task task = std::move(task_);  // A task that fails is destroyed at once, while its buffers exist.
    const Step step = task ? advance_task(*task, collective_) : give_up(collective_.communicator());
    if (step != Step::done) task_ = std::move(task);
    return step;
  }

  std::string describe(const Request& request) const override {
    return "for a collective " + Activity::describe(request);
  }

 private:
  Collective collective_;
  Task task_;
  bool persistent_;
};

class StagedActivity final : public CollectiveActivity {
 public:
  StagedActivity(Collective&& collective, bool persistent, std::unique_ptr<Staging> staging)
      : CollectiveActivity{std::move(collective), persistent}, staging_{std::move(staging)} {}

  void start(Request& request) override {
    staging_->load();
    CollectiveActivity::start(request);
    if (request.is_complete()) store();
  }

  Step advance(Request& request) override {
    const Step step = CollectiveActivity::advance(request);
    if (step == Step::done) store();
    return step;
  }

 private:
  void store() {
    staging_->store();
    if (!is_persistent()) staging_.reset();
  }

  std::unique_ptr<Staging> staging_;
};

template <class Kind, class... More>
Ref<Request> start_nonblocking_as(Collective&& collective, More... more) {
  Communicator& communicator = collective.communicator();
  const bool has_one_order = communicator.collectives.agreed().has_one_order;
  Ref<Request> request = make_request(communicator);
  give_tag(collective, has_one_order ? Sequence::blocking : Sequence::nonblocking);
  auto activity = std::make_unique<Kind>(std::move(collective), false, std::move(more)...);
  Kind& own = *activity;
  request->activity = std::move(activity);
  own.Kind::start(*request);
  return request;
}

// Ranks may start persistent collectives in different orders. So each runs on a hidden duplicate, where its
// modules have state of their own, and where its starts are the only calls.
template <class Kind, class... More>
Ref<Request> prepare_persistent_as(Collective&& collective, More... more) {
  const Ref<Communicator> communicator = collective.communicator();
  // Counts down from the top, since the salts of epochs count up.
  const std::uint64_t salt = ~communicator->persistent_collectives_made++;
  collective.move_to(*hidden_duplicate(*communicator, salt));
  collective.flags |= TESSERA_COLL_PERSISTENT;
  return make_persistent(*communicator,
                         std::make_unique<Kind>(std::move(collective), true, std::move(more)...));
}

}  // namespace

[[gnu::flatten]] void run(Collective&& collective) {
  give_tag(collective, Sequence::blocking);
  const Task task = start_task(collective);
  if (!task) return;
  const InCollective in_collective{collective.communicator().worker()};
  wait_stepping([&] { return advance_task(*task, collective); },
                [&] { return "on " + collective.communicator().describe(); });
}

[[gnu::flatten]] Ref<Request> start_nonblocking(Collective&& collective) {
  return start_nonblocking_as<CollectiveActivity>(std::move(collective));
}

Ref<Request> prepare_persistent(Collective&& collective) {
  return prepare_persistent_as<CollectiveActivity>(std::move(collective));
}

void run_staged(Collective&& collective) {
  const std::unique_ptr<Staging> staging = Staging::of(collective);
  if (staging) staging->load();
  run(std::move(collective));
  if (staging) staging->store();
}

Ref<Request> start_nonblocking_staged(Collective&& collective) {
  std::unique_ptr<Staging> staging = Staging::of(collective);
  if (!staging) return start_nonblocking(std::move(collective));
  return start_nonblocking_as<StagedActivity>(std::move(collective), std::move(staging));
}

Ref<Request> prepare_persistent_staged(Collective&& collective) {
  std::unique_ptr<Staging> staging = Staging::of(collective);
  if (!staging) return prepare_persistent(std::move(collective));
  return prepare_persistent_as<StagedActivity>(std::move(collective), std::move(staging));
}

}  // namespace tessera
