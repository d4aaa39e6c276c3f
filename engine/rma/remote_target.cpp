#include "engine/rma/remote_target.hpp"

#include <algorithm>

#include "engine/messaging/progress.hpp"
#include "engine/messaging/receive.hpp"
#include "engine/messaging/send.hpp"
#include "engine/rma/neighbour_access.hpp"
#include "engine/rma/rdma_access.hpp"

namespace tessera::rma {
namespace {

// Together these bound the memory that a flood of operations takes.
constexpr Count full_batch = 16 * 1024;
constexpr std::size_t most_unanswered = 64;

}  // namespace

class BatchSender::Sending final : public Activity {
 public:
  Step advance(Request&) override {
    const bool any_sent =
        std::erase_if(targets, [](RemoteTarget* target) { return target->send_batch_unless_busy(); }) > 0;
    if (targets.empty()) return Step::done;
    return any_sent ? Step::advanced : Step::waiting;
  }

  std::vector<RemoteTarget*> targets;
};

void BatchSender::add(RemoteTarget& target) {
  if (!request_) {
    request_ = worker_.make_request();
    request_->activity = std::make_unique<Sending>();
  }
  static_cast<Sending&>(*request_->activity).targets.push_back(&target);
  if (request_->is_complete()) worker_.activities.add(*request_);
}

void BatchSender::remove(RemoteTarget& target) {
  std::erase(static_cast<Sending&>(*request_->activity).targets, &target);
}

RemoteTarget::RemoteTarget(Window& window, Rank target, BatchSender& batch_sender,
                           std::unique_ptr<NeighbourAccess> neighbour)
    : window_{window},
      communicator_{window.communicator()},
      target_{target},
      batch_sender_{batch_sender},
      neighbour_{std::move(neighbour)} {}

RemoteTarget::~RemoteTarget() {
  if (is_listed_) batch_sender_.remove(*this);
}

void RemoteTarget::try_rdma() {
  if (has_tried_rdma_ || neighbour_) return;
  std::unique_ptr<RdmaAccess> opened = RdmaAccess::open(window_, target_);
  if (!std::exchange(has_tried_rdma_, true)) rdma_ = std::move(opened);
}

RdmaLocks* RemoteTarget::rdma_locks() const { return rdma_ ? rdma_->locks() : nullptr; }

void RemoteTarget::finish_releases() {
  if (rdma_) rdma_->link().finish_releases();
}

void RemoteTarget::make_room() {
  if (std::ssize(open_.commands) < full_batch && open_.answer_bytes < full_batch &&
      unanswered_.size() < most_unanswered)
    return;
  send_batch();
  progress();
  take_answers();
  if (unanswered_.size() >= most_unanswered) await(sent_ - most_unanswered / 2);
}

std::span<std::byte> RemoteTarget::add(Command command, std::span<const Segment> segments, Count data_bytes) {
  if (!std::exchange(is_listed_, true)) batch_sender_.add(*this);
  command.segments = std::ssize(segments);
  open_.traits.only_touches_memory &= command.kind <= Command::Kind::swap;
  open_.traits.has_accumulations |=
      command.kind >= Command::Kind::accumulate && command.kind <= Command::Kind::swap;
  open_.traits.has_unnamed_pairs |= command.pair_index != 0;
  for (const Segment& segment : segments) open_.traits.runs += segment.count;
  std::vector<std::byte>& commands = open_.commands;
  const std::size_t start = commands.size();
  commands.resize(start + sizeof command + segments.size_bytes() + data_bytes);
  std::memcpy(&commands[start], &command, sizeof command);
  std::ranges::copy(std::as_bytes(segments), commands.data() + start + sizeof command);
  return std::span{commands}.last(data_bytes);
}

void RemoteTarget::expect(const Buffer& buffer, Count offset, Count bytes) {
  open_.fetches.push_back({buffer, *buffer.type, offset, bytes});
  open_.answer_bytes += bytes;
  last_with_buffers_ = sent_ + 1;
}

void RemoteTarget::put_long(const Buffer& from, Count offset) {
  if (transfer_at_once(Direction::put, from, offset)) return;
  const Address to{communicator_, target_, long_put_tag};
  // A send from a device may fail at once, and the target must then not wait for it.
  const Ref<Request> early = from.is_on_device() ? send_nonblocking(from, to) : nullptr;
  transfer_long(Command::Kind::long_put, from, offset);
  unanswered_.back().messages.push_back(early ? early : send_nonblocking(from, to));
}

void RemoteTarget::get_long(const Buffer& to, Count offset) {
  if (transfer_at_once(Direction::get, to, offset)) return;
  transfer_long(Command::Kind::long_get, to, offset);
  unanswered_.back().messages.push_back(start_receive(to, {communicator_, target_, long_get_tag}));
}

bool RemoteTarget::transfer_at_once(Direction direction, const Buffer& buffer, Count offset) {
  try_rdma();
  if (rdma_) {
    if (locked_by_ > answered_) await(mark(Completion::remote));
    return rdma_->start_long(direction, buffer, offset);
  }
  const std::optional<int> error =
      neighbour_ ? neighbour_->transfer_long(direction, buffer, offset) : std::nullopt;
  if (error && *error != MPI_SUCCESS) error_ = *error;
  return error.has_value();
}

void RemoteTarget::transfer_long(Command::Kind kind, const Buffer& buffer, Count offset) {
  const Segment run{offset, buffer.bytes()};
  add({.kind = kind, .bytes = buffer.bytes()}, {&run, 1});
  send_batch();
  last_with_buffers_ = sent_;
}

bool RemoteTarget::is_accessing() const { return rdma_ && !rdma_->link().is_idle(); }

// Another thread may have added a put since the last flush.
bool RemoteTarget::has_finished_accesses() {
  if (rdma_) rdma_->link().flush();
  return !is_accessing();
}

void RemoteTarget::finish_accesses() {
  wait_until([&] { return has_finished_accesses(); }, [&] { return describe(); });
}

// Batches keep their order, so the open batch must not overtake one that has gone as a message.
bool RemoteTarget::carry_out_at_once() {
  if (!neighbour_ || !unanswered_.empty() || !open_.traits.only_touches_memory) return false;
  const auto answer = neighbour_->carry_out(open_.commands, open_.answer_bytes, open_.traits);
  if (!answer) return false;
  take_answer(open_, answer->data());
  answered_ = ++sent_;
  // The vectors keep their memory.
  open_.commands.clear();
  open_.fetches.clear();
  open_.answer_bytes = sizeof(AnswerHead);
  open_.traits = {};
  return true;
}

bool RemoteTarget::start_by_rdma(Batch& batch) {
  return rdma_ && (unanswered_.empty() || unanswered_.back().goes_by_rdma()) &&
         batch.traits.only_touches_memory &&
         rdma_->start(batch.commands, batch.traits,
                      {batch.answer.get(), static_cast<std::size_t>(batch.answer_bytes)});
}

void RemoteTarget::send_batch() {
  if (open_.commands.empty() || carry_out_at_once()) return;
  open_.answer = std::make_unique_for_overwrite<std::byte[]>(open_.answer_bytes);
  const bool has_started = start_by_rdma(open_);
  Batch& batch = unanswered_.emplace_back(std::exchange(open_, {}));
  ++sent_;
  if (has_started) return;
  batch.messages.push_back(start_receive(Buffer::of_bytes(batch.answer.get(), batch.answer_bytes),
                                         {communicator_, target_, answer_tag}));
  batch.messages.push_back(
      send_nonblocking(Buffer::of_bytes(batch.commands.data(), std::ssize(batch.commands)),
                       {communicator_, target_, batch_tag, Traffic::one_sided}));
}

bool RemoteTarget::send_batch_unless_busy() {
  if (!open_.commands.empty()) take_answers();
  if (unanswered_.empty()) send_batch();
  is_listed_ = !open_.commands.empty();
  return !is_listed_;
}

bool RemoteTarget::has_left(Mark mark) const {
  // Messages to one peer leave in order.
  if (mark <= answered_) return true;
  const Batch& batch = unanswered_[mark - answered_ - 1];
  return !batch.goes_by_rdma() && batch.messages[1]->is_complete();
}

void RemoteTarget::take_answers() {
  const auto is_answered = [this](const Batch& batch) {
    return batch.goes_by_rdma() ? has_finished_accesses()
                                : std::ranges::all_of(batch.messages, &Request::is_complete);
  };
  for (; !unanswered_.empty() && is_answered(unanswered_.front()); ++answered_) {
    const Batch batch = std::move(unanswered_.front());
    unanswered_.pop_front();
    int error = MPI_SUCCESS;
    for (const Ref<Request>& message : batch.messages) error = std::max(error, message->outcome.error);
    if (error == MPI_SUCCESS) {
      take_answer(batch, batch.answer.get());
    } else {
      error_ = error;
    }
  }
}

void RemoteTarget::take_answer(const Batch& batch, const std::byte* answer) try {
  AnswerHead error = MPI_SUCCESS;
  std::memcpy(&error, answer, sizeof error);
  if (error != MPI_SUCCESS) {
    error_ = static_cast<int>(error);
    return;
  }
  const std::byte* next = answer + sizeof error;
  for (const Fetch& fetch : batch.fetches) {
    unpack(fetch.buffer, fetch.offset, {next, static_cast<std::size_t>(fetch.bytes)});
    next += fetch.bytes;
  }
} catch (const Error& of_device) {
  error_ = of_device.error_class();
}

RemoteTarget::Mark RemoteTarget::mark(Completion completion) {
  send_batch();
  if (rdma_) rdma_->link().flush();
  return completion == Completion::remote ? sent_ : last_with_buffers_;
}

bool RemoteTarget::has_reached(Mark mark) {
  take_answers();
  if (answered_ < mark || !has_finished_accesses()) return false;
  const int error = std::exchange(error_, MPI_SUCCESS);
  if (error == MPI_SUCCESS) return true;
  fail(error, "an earlier operation on rank {} of {} failed: {}", target_, communicator_.describe(),
       error == MPI_ERR_RMA_RANGE ? "that memory is not attached to the window" : reason_for(error));
}

void RemoteTarget::await(Mark mark) {
  wait_until([&] { return has_reached(mark); }, [&] { return describe(); });
}

std::string RemoteTarget::describe() const {
  return fmt::format("for rank {} on {}", target_, communicator_.describe());
}

}  // namespace tessera::rma
