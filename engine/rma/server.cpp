#include "engine/rma/server.hpp"

#include <tessera/extensions.h>

#include <algorithm>
#include <unordered_map>

#include "engine/messaging/progress.hpp"
#include "engine/messaging/receive.hpp"
#include "engine/messaging/send.hpp"
#include "engine/objects/datatype/parameterised.hpp"
#include "engine/rma/update.hpp"
#include "runtime/failures.hpp"
#include "runtime/messages.hpp"

namespace tessera::rma {
namespace {

using Kind = Command::Kind;
using Data = std::span<const std::byte>;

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
};

std::unordered_map<ContextId, Served>& served(const Communicator& communicator) {
  return communicator.worker().handler<WindowServer>().windows;
}

[[noreturn]] void reject_batch() {
  say_and_end_job("a one-sided command is malformed; do all ranks use the same release of Tessera?");
}

template <class T>
const T& predefined(std::uintptr_t handle) {
  const T* object = Predefined<T>::find(handle);
  if (object == nullptr) reject_batch();
  return *object;
}

const Datatype& element_of(const Command& command) {
  const auto& element = predefined<Datatype>(command.element);
  if (command.pair_index == 0) return element;
  const Datatype* pair = value_index_type(element, predefined<Datatype>(command.pair_index));
  if (pair == nullptr) reject_batch();
  return *pair;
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
    window_->targets[origin_].is_refused = true;
    lock_.reset();
    return Step::advanced;
  }

 private:
  Step take_steps() {
    Step step = Step::waiting;
    for (; is_unblocked(); step = Step::advanced) {
      if (!unread_.empty()) {
        execute_next();
      } else if (!answer_.empty()) {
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
      if (awaited_->outcome.error != MPI_SUCCESS) {
        error_ = awaited_->outcome.error;
        unread_ = {};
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
    unread_ = commands_;
    answer_.resize(sizeof(AnswerHead));
    error_ = MPI_SUCCESS;
    awaited_ = start_receive(Buffer::of_bytes(commands_.data(), batch->bytes), *batch);
  }

  bool is_refused() const { return window_->targets[origin_].is_refused; }

  void send_answer() {
    if (is_refused()) error_ = MPIX_ERR_PROC_FAILED;
    std::memcpy(answer_.data(), &error_, sizeof error_);
    const Buffer answer = Buffer::of_bytes(answer_.data(), std::ssize(answer_));
    const Address to{communicator(), origin_, answer_tag};
    if (!send_at_once(answer, to)) start_send_of_copy(answer, to);
    answer_.clear();
  }

  const std::byte* read(Count bytes) {
    if (bytes < 0 || bytes > std::ssize(unread_)) reject_batch();
    return std::exchange(unread_, unread_.subspan(bytes)).data();
  }

  std::byte* add_to_answer(Count bytes) {
    answer_.resize(answer_.size() + bytes);
    return answer_.data() + answer_.size() - bytes;
  }

  // Reads the command's segments, and returns whether all of them lie in the window.
  bool read_segments(const Command& command) {
    if (command.segments < 1 || command.segments > std::ssize(unread_)) reject_batch();
    segments_.resize(command.segments);
    const Count bytes = command.segments * Count{sizeof(Segment)};
    std::memcpy(segments_.data(), read(bytes), bytes);
    Count total = 0;
    bool offered = true;
    for (const Segment& segment : segments_) {
      total += segment.length * segment.count;
      const Count reach = (segment.count - 1) * segment.stride;
      if (window_->offers(segment.offset + std::min<Count>(reach, 0), std::abs(reach) + segment.length))
        continue;
      for (Count run = 0; run < segment.count; ++run)
        offered &= window_->offers(segment.offset + run * segment.stride, segment.length);
    }
    if (total != command.bytes) reject_batch();
    if (!offered) error_ = MPI_ERR_RMA_RANGE;
    return offered && !is_refused();
  }

  std::byte* first_run() const { return displaced(window_->own().memory, segments_.front().offset); }

  template <class Move>
  void for_each_run(Move move) const {
    const std::byte* base = window_->own().memory;
    for (const Segment& segment : segments_)
      for (Count run = 0; run < segment.count; ++run)
        move(displaced(base, segment.offset + run * segment.stride),
             static_cast<std::size_t>(segment.length));
  }

  void gather(std::byte* packed) const {
    for_each_run([&](const std::byte* run, std::size_t length) {
      plugin::copy_bytes(std::exchange(packed, packed + length), run, length);
    });
  }

  void scatter(const std::byte* packed) const {
    for_each_run([&](std::byte* run, std::size_t length) {
      plugin::copy_bytes(run, std::exchange(packed, packed + length), length);
    });
  }

  void execute_next() {
    Command command{};
    std::memcpy(&command, read(sizeof command), sizeof command);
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
      case Kind::register_memory:
        std::memcpy(add_to_answer(sizeof(Registration)), &window_->registration(), sizeof(Registration));
        return;
      case Kind::long_put:
      case Kind::long_get:
        return transfer_long(command, read_segments(command));
      default:
        if (command.bytes > largest_update) reject_batch();
        return transfer(command, read_segments(command));
    }
  }

  // A command outside the window (not `offered`) must still consume its data, and add as many bytes to the
  // answer as the origin expects.
  void transfer(const Command& command, bool offered) {
    if (command.kind == Kind::put) {
      const std::byte* data = read(command.bytes);
      if (offered) scatter(data);
    } else if (command.kind == Kind::get) {
      std::byte* data = add_to_answer(command.bytes);
      if (offered) gather(data);
    } else if (command.kind == Kind::swap && command.bytes <= largest_swap) {
      const Swap swap{read(command.bytes), read(command.bytes), add_to_answer(command.bytes), command.bytes};
      if (offered) compare_and_swap(window_->shared_targets, window_->shared_targets.own, first_run(), swap);
    } else if (command.kind == Kind::accumulate || command.kind == Kind::get_accumulate) {
      const auto& op = predefined<Operator>(command.op);
      const Update update{
          op, element_of(command), op.operation() == Operation::no_op ? nullptr : read(command.bytes),
          command.kind == Kind::accumulate ? nullptr : add_to_answer(command.bytes), command.bytes};
      if (offered) accumulate(update);
    } else {
      reject_batch();
    }
  }

  void accumulate(const Update& update) const {
    const SharedTargets& shared_targets = window_->shared_targets;
    if (segments_.front().length == update.bytes) {
      update_run(shared_targets, shared_targets.own, first_run(), update);
      return;
    }
    update_scattered(
        shared_targets, shared_targets.own, update, [&](std::byte* values) { gather(values); },
        [&](const std::byte* values) { scatter(values); });
  }

  void transfer_long(const Command& command, bool offered) {
    const Buffer run = Buffer::of_bytes(first_run(), offered ? segments_.front().length : 0);
    Ref<Request> message = command.kind == Kind::long_put
                               ? start_receive(run, {communicator(), origin_, long_put_tag})
                               : send_nonblocking(run, {communicator(), origin_, long_get_tag});
    if (offered) awaited_ = std::move(message);
  }

  Ref<Window> window_;
  Rank origin_;
  std::deque<Ref<Message>> batches_;

  std::vector<std::byte> commands_;
  Data unread_;
  std::vector<Segment> segments_;
  std::vector<std::byte> answer_;  // Empty between batches.
  AnswerHead error_ = MPI_SUCCESS;

  // What the next command waits for.
  Ref<Request> awaited_;
  std::optional<LockAttempt> lock_;
};

void WindowServer::on_message(Ref<Message> batch) {
  const auto found = windows.find(batch->envelope.context);
  if (found == windows.end()) {  // The origin has died, or the window's creation failed only here.
    if (!batch->is_rendezvous) batch->from->refund(batch->bytes);
    return;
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
