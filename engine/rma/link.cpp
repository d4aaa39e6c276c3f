#include "engine/rma/link.hpp"

#include <algorithm>

#include "core/base/hash.hpp"
#include "core/report/explain.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/messaging/receive.hpp"
#include "engine/messaging/send.hpp"
#include "engine/objects/error/error_codes.hpp"

namespace tessera::rma {
namespace {

// Together these bound the memory that a flood of operations takes.
constexpr Count full_batch = 16 * 1024;
constexpr std::size_t most_unanswered = 64;

const btl::Channel& channel_to(const Communicator& communicator, Rank rank) {
  return peer_of(communicator.peers().process(rank)).channel;
}

// The links that may have a partly filled batch. One request, which is used again and again, sends those.
class FillingLinks final : public Activity {
 public:
  static FillingLinks& instance() {
    static FillingLinks* const links = new FillingLinks;
    return *links;
  }

  void add(Link& link) {
    links_.push_back(&link);
    if (request_->is_complete()) drive(*request_);
  }

  void remove(Link& link) { std::erase(links_, &link); }

  Step advance(Request&) override {
    const bool any_sent =
        std::erase_if(links_, [](Link* link) { return link->send_batch_unless_busy(); }) > 0;
    if (links_.empty()) return Step::done;
    return any_sent ? Step::advanced : Step::waiting;
  }

 private:
  FillingLinks() { request_->activity.reset(this); }

  Request* request_ = make<Request>().release();
  std::vector<Link*> links_;
};

}  // namespace

Link::~Link() {
  if (is_listed_) FillingLinks::instance().remove(*this);
  if (region_ != nullptr) channel_to(communicator_, target_).table->close_region(region_);
}

void Link::make_room() {
  if (std::ssize(open_.commands) < full_batch && open_.answer_bytes < full_batch &&
      unanswered_.size() < most_unanswered)
    return;
  send_batch();
  progress();
  take_answers();
  if (unanswered_.size() >= most_unanswered) await(sent_ - most_unanswered / 2);
}

std::span<std::byte> Link::add(Command command, std::span<const Segment> segments, Count data_bytes) {
  if (!std::exchange(is_listed_, true)) FillingLinks::instance().add(*this);
  command.segments = std::ssize(segments);
  std::vector<std::byte>& commands = open_.commands;
  const std::size_t start = commands.size();
  commands.resize(start + sizeof command + segments.size_bytes() + data_bytes);
  std::memcpy(&commands[start], &command, sizeof command);
  std::ranges::copy(std::as_bytes(segments), commands.data() + start + sizeof command);
  return std::span{commands}.last(data_bytes);
}

void Link::expect(const Buffer& buffer, Count offset, Count bytes) {
  open_.fetches.push_back({buffer, *buffer.type, offset, bytes});
  open_.answer_bytes += bytes;
  last_with_buffers_ = sent_ + 1;
}

void Link::put_long(const Buffer& from, Count offset) {
  if (access_by_btl(&tessera_btl::put, from, offset)) return;
  transfer_long(Command::Kind::long_put, from, offset);
  unanswered_.back().messages.push_back(send_nonblocking(from, {communicator_, target_, long_put_tag}));
}

void Link::get_long(const Buffer& to, Count offset) {
  if (access_by_btl(&tessera_btl::get, to, offset)) return;
  transfer_long(Command::Kind::long_get, to, offset);
  unanswered_.back().messages.push_back(start_receive(to, {communicator_, target_, long_get_tag}));
}

void Link::transfer_long(Command::Kind kind, const Buffer& buffer, Count offset) {
  const Segment run{offset, buffer.bytes()};
  add({.kind = kind, .bytes = buffer.bytes()}, {&run, 1});
  send_batch();
  last_with_buffers_ = sent_;
}

bool Link::access_by_btl(Access tessera_btl::*access, const Buffer& buffer, Count offset) {
  const btl::Channel& channel = channel_to(communicator_, target_);
  if (channel.table->*access == nullptr || !buffer.is_contiguous()) return false;
  if (!std::exchange(region_asked_for_, true)) open_region();
  if (region_ == nullptr) return false;
  if (locked_by_ > answered_) await(mark(Completion::remote));

  constexpr Count largest_access = Count{1} << 30;
  for (Count done = 0; done < buffer.bytes(); done += largest_access) {
    const tessera_btl_access piece{region_, remote_base_ + offset + done, buffer.data() + done,
                                   static_cast<std::size_t>(std::min(largest_access, buffer.bytes() - done)),
                                   &accesses_finished_};
    wait_until([&] { return (channel.table->*access)(channel.endpoint, &piece) != 0; },
               [&] { return describe(); });
    ++accesses_started_;
  }
  return true;
}

// Registering memory is slow, so a target does it only when the first long transfer comes.
void Link::open_region() {
  Exposure exposure{};
  add({.kind = Command::Kind::expose});
  expect(Buffer::of_bytes(&exposure, sizeof exposure), 0, sizeof exposure);
  await(mark(Completion::remote));
  const btl::Channel& channel = channel_to(communicator_, target_);
  if (exposure.btl != stable_hash(channel.name) || exposure.key_bytes > sizeof exposure.key) return;
  remote_base_ = exposure.base;
  region_ = channel.table->open_region(channel.endpoint, exposure.key, exposure.key_bytes);
  if (region_ != nullptr)
    explain::note("btl", channel.name, "its put and get carried long one-sided transfers");
}

void Link::finish_accesses() {
  wait_until([&] { return !is_accessing(); }, [&] { return describe(); });
}

void Link::send_batch() {
  if (open_.commands.empty()) return;
  Batch& batch = unanswered_.emplace_back(std::exchange(open_, {}));
  ++sent_;
  batch.answer = std::make_unique_for_overwrite<std::byte[]>(batch.answer_bytes);
  batch.messages.push_back(start_receive(Buffer::of_bytes(batch.answer.get(), batch.answer_bytes),
                                         {communicator_, target_, answer_tag}));
  batch.messages.push_back(
      send_nonblocking(Buffer::of_bytes(batch.commands.data(), std::ssize(batch.commands)),
                       {communicator_, target_, batch_tag, Traffic::one_sided}));
}

bool Link::send_batch_unless_busy() {
  if (!open_.commands.empty()) take_answers();
  if (unanswered_.empty()) send_batch();
  is_listed_ = !open_.commands.empty();
  return !is_listed_;
}

bool Link::has_left(Mark mark) const {
  // Messages to one peer leave in order.
  return mark <= answered_ || unanswered_[mark - answered_ - 1].messages[1]->is_complete();
}

void Link::take_answers() {
  const auto is_complete = [](const Ref<Request>& message) { return message->is_complete(); };
  for (; !unanswered_.empty() && std::ranges::all_of(unanswered_.front().messages, is_complete);
       ++answered_) {
    const Batch batch = std::move(unanswered_.front());
    unanswered_.pop_front();
    AnswerHead error = MPI_SUCCESS;
    for (const Ref<Request>& message : batch.messages)
      error = std::max<AnswerHead>(error, message->outcome.error);
    if (error == MPI_SUCCESS) std::memcpy(&error, batch.answer.get(), sizeof error);
    if (error != MPI_SUCCESS) {
      error_ = static_cast<int>(error);
      continue;
    }
    const std::byte* next = batch.answer.get() + sizeof error;
    for (const Fetch& fetch : batch.fetches) {
      unpack(fetch.buffer, fetch.offset, {next, static_cast<std::size_t>(fetch.bytes)});
      next += fetch.bytes;
    }
  }
}

Link::Mark Link::mark(Completion completion) {
  send_batch();
  return completion == Completion::remote ? sent_ : last_with_buffers_;
}

bool Link::has_reached(Mark mark) {
  take_answers();
  if (answered_ < mark || is_accessing()) return false;
  const int error = std::exchange(error_, MPI_SUCCESS);
  if (error == MPI_SUCCESS) return true;
  fail(error, "an earlier operation on rank {} of {} failed: {}", target_, communicator_.describe(),
       error == MPI_ERR_RMA_RANGE ? "that memory is not attached to the window" : class_text(error));
}

void Link::await(Mark mark) {
  wait_until([&] { return has_reached(mark); }, [&] { return describe(); });
}

std::string Link::describe() const {
  return fmt::format("for rank {} on {}", target_, communicator_.describe());
}

}  // namespace tessera::rma
