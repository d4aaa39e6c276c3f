#include "engine/rma/server.hpp"

#include <tessera/extensions.h>

#include <algorithm>
#include <unordered_map>

#include "engine/messaging/progress.hpp"
#include "engine/messaging/receive.hpp"
#include "engine/messaging/send.hpp"
#include "engine/objects/datatype/placements.hpp"
#include "engine/rma/batches/executor.hpp"
#include "engine/rma/batches/outbox.hpp"
#include "runtime/failures.hpp"
#include "runtime/messages.hpp"

namespace tessera::rma {
namespace {

using Kind = Command::Kind;

class OriginHandler;

struct Served {
  Window* window;
  std::unordered_map<Rank, OriginHandler*> origins{};
};

// A worker's windows, by context.
class WindowServer final : public TrafficHandler {
 public:
  static constexpr Traffic traffic = Traffic::one_sided;

  void on_message(Ref<Message> batch) override;

  std::unordered_map<ContextId, Served> windows;

 private:
  void on_outbox_call(Window& window, const Peer& origin);

  Executor executor_;
};

std::unordered_map<ContextId, Served>& served(const Communicator& communicator) {
  return communicator.worker().handler<WindowServer>().windows;
}

auto offers_of(Window& window) {
  return [&window](Count offset, Count bytes) { return window.offers(offset, bytes); };
}

auto addresses_in(Window& window) {
  return [base = window.own().memory](Count offset) { return displaced(base, offset); };
}

// Carries out one origin's batches in order, for as long as it has any.
class OriginHandler final : public Activity {
 public:
  OriginHandler(Window& window, Rank origin) : window_{window}, origin_{origin} {}

  void add(Ref<Message> batch) { batches_.push_back(std::move(batch)); }

  Step advance(Request&) override try {
    return take_steps();
  } catch (const std::exception& error) {  // The origin would wait for ever.
    if (!communicator().has_failure && runtime::dead_ranks().empty())
      say_and_end_job(fmt::format("cannot serve a one-sided operation: {}", error.what()));
    // The origin's later commands would assume a lock that it does not hold.
    window_->refused_origins.insert(origin_);
    lock_.reset();
    return Step::advanced;
  }

 private:
  Step take_steps() {
    Step step = Step::waiting;
    for (; is_unblocked(); step = Step::advanced) {
      if (executor_.has_commands()) {
        execute_next();
      } else if (owes_answer_) {
        send_answer();
      } else if (!batches_.empty()) {
        begin_batch();
      } else {
        return leave();
      }
    }
    return step;
  }

  Communicator& communicator() const { return window_->communicator(); }

  bool is_unblocked() {
    if (awaited_ && awaited_->is_complete()) {
      if (awaited_->outcome.error == MPI_ERR_BUFFER) {
        executor_.note_error(MPI_ERR_BUFFER);
      } else if (awaited_->outcome.error != MPI_SUCCESS) {
        executor_.abandon(awaited_->outcome.error);
      }
      awaited_ = nullptr;
    }
    if (lock_ && lock_->advance()) lock_.reset();
    return !awaited_ && !lock_;
  }

  Step leave() {
    const auto found = served(communicator()).find(communicator().context(Traffic::one_sided));
    if (found != served(communicator()).end()) found->second.origins.erase(origin_);
    return Step::done;
  }

  void begin_batch() {
    const Ref<Message> batch = std::move(batches_.front());
    batches_.pop_front();
    batch->communicator = communicator();
    commands_.resize(batch->bytes);
    executor_.begin(commands_);
    owes_answer_ = true;
    awaited_ = start_receive(Buffer::of_bytes(commands_.data(), batch->bytes), *batch);
  }

  bool is_refused() const { return window_->refused_origins.contains(origin_); }

  void send_answer() {
    if (is_refused()) executor_.abandon(MPIX_ERR_PROC_FAILED);
    const std::span<const std::byte> bytes = executor_.answer();
    const Buffer answer = Buffer::of_bytes(bytes.data(), std::ssize(bytes));
    const Address to{communicator(), origin_, answer_tag};
    if (!send_at_once(answer, to)) start_send_of_copy(answer, to);
    owes_answer_ = false;
  }

  bool read_segments(const Command& command) {
    return executor_.read_segments(command, offers_of(*window_)) && !is_refused();
  }

  void execute_next() {
    const Command command = executor_.next_command();
    const SharedTargets& shared_targets = window_->shared_targets;
    switch (command.kind) {
      case Kind::lock_shared:
      case Kind::lock_exclusive:
        if (is_refused()) return;
        lock_.emplace(shared_targets, shared_targets.own,
                      command.kind == Kind::lock_shared ? LockMode::shared : LockMode::exclusive);
        return;
      case Kind::unlock_shared:
      case Kind::unlock_exclusive:
        if (is_refused()) return;
        return release_lock(shared_targets, shared_targets.own,
                            command.kind == Kind::unlock_shared ? LockMode::shared : LockMode::exclusive);
      case Kind::long_put:
      case Kind::long_get:
        return transfer_long(command, read_segments(command));
      default:
        return transfer(command, read_segments(command));
    }
  }

  // Returns whether it has succeeded. The origin hears only the class of a failure.
  template <class Work>
  bool use_device(Work work) try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.error_class() != MPI_ERR_BUFFER) throw;
    say_once(
        fmt::format("a one-sided operation on {} has failed: {}", communicator().describe(), error.what()));
    executor_.note_error(MPI_ERR_BUFFER);
    return false;
  }

  void transfer(const Command& command, bool offered) {
    const SharedTargets& guards = window_->shared_targets;
    if (!offered || !window_->has_device_memory())
      return executor_.transfer(command, offered, guards, addresses_in(*window_));
    use_device([&] { executor_.transfer_through_driver(command, guards, window_->own().memory); });
  }

  // The origin's send or receive must be matched in any case, so after a failure this uses an empty buffer.
  void transfer_long(const Command& command, bool offered) {
    const auto start = [&](const Buffer& run) {
      return command.kind == Kind::long_put ? start_receive(run, {communicator(), origin_, long_put_tag})
                                            : send_nonblocking(run, {communicator(), origin_, long_get_tag});
    };
    const Segment& segment = executor_.segments().front();
    const Buffer run = Buffer::of_bytes(addresses_in(*window_)(segment.offset), segment.length);
    if (!offered || !use_device([&] { awaited_ = start(Placements{window_->has_device_memory()}.of(run)); }))
      start(Buffer::of_bytes(nullptr, 0));
  }

  Ref<Window> window_;
  Rank origin_;
  std::deque<Ref<Message>> batches_;

  std::vector<std::byte> commands_;
  Executor executor_;
  bool owes_answer_ = false;

  // What the next command waits for.
  Ref<Request> awaited_;
  std::optional<LockAttempt> lock_;
};

void serve_outbox(Executor& executor, Window& window, const Peer& origin) {
  Outbox* outbox = Outbox::of(origin.process);
  if (outbox == nullptr) return;
  const auto batch = outbox->claim(origin.worker.self(), window.communicator().context(Traffic::one_sided));
  if (!batch) {
    window.own_control().calls_in_vain.fetch_add(1, std::memory_order_relaxed);
    return;
  }
  executor.run(*batch, window.shared_targets, offers_of(window), addresses_in(window));
  outbox->reply(executor.answer());
}

// A wait for a guard that was taken by RDMA moves frames, which must not happen within a btl's progress.
class OutboxCall final : public Activity {
 public:
  OutboxCall(Window& window, const Peer& origin) : window_{window}, origin_{origin} {}

  Step advance(Request&) override {
    Executor executor;
    serve_outbox(executor, *window_, origin_);
    return Step::done;
  }

 private:
  Ref<Window> window_;
  const Peer& origin_;
};

// The origin waits, and these commands seldom do, so they run right here if they can.
void WindowServer::on_outbox_call(Window& window, const Peer& origin) {
  if (!window.is_open_to_rdma()) return serve_outbox(executor_, window, origin);
  origin.worker.start_activity(std::make_unique<OutboxCall>(window, origin));
}

void WindowServer::on_message(Ref<Message> batch) {
  const auto found = windows.find(batch->envelope.context);
  if (found == windows.end()) {  // The origin has died, or the window's creation failed only here.
    if (!batch->is_rendezvous) batch->from->refund(batch->bytes);
    return;
  }
  if (batch->envelope.tag == outbox_tag) {
    on_outbox_call(*found->second.window, *batch->from);
    return batch->from->refund(0);
  }
  OriginHandler*& origin = found->second.origins[batch->envelope.source];
  if (origin == nullptr) {
    auto activity = std::make_unique<OriginHandler>(*found->second.window, batch->envelope.source);
    origin = activity.get();
    batch->from->worker.start_activity(std::move(activity));
  }
  origin->add(std::move(batch));
}

}  // namespace

void start_serving(Window& window) {
  served(window.communicator()).emplace(window.communicator().context(Traffic::one_sided), Served{&window});
}

void stop_serving(Window& window) {
  served(window.communicator()).erase(window.communicator().context(Traffic::one_sided));
}

}  // namespace tessera::rma
