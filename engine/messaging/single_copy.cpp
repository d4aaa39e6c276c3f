#include "engine/messaging/single_copy.hpp"

#include <algorithm>

#include "core/mca/parameters.hpp"
#include "core/sync/wait.hpp"
#include "engine/messaging/worker.hpp"
#include "runtime/neighbours.hpp"

namespace tessera {
namespace {

using namespace std::chrono_literals;
using Cores = CopyCosts::Cores;
using Way = CopyCosts::Way;

enum class Policy { measured, always, never };

const Param<Policy> policy{
    "mpi_single_copy",
    Policy::measured,
    "Whether smsc reads a long message within a host at once. Otherwise it does so only "
    "while the sender computes",
    {.choices = "measured,always,never"}};

// Reading in place costs more than copying a frame out, so a sender that is in the library gets some time to
// begin sending. On an oversubscribed host it must first get a CPU. Both periods end before the receiver
// would sleep.
constexpr auto grace_with_own_cpu = 8us;
constexpr auto grace_when_oversubscribed = 1ms;

constexpr unsigned polls_per_clock_reading = 16;

// The pieces double, so that little is read in vain if the frames come after all.
constexpr Count shortest_piece = 32 * 1024;
constexpr Count longest_piece = 1024 * 1024;

}  // namespace

bool SingleCopy::Pending::is_over() const {
  const Request* request = Pool<Request>::at(receive);
  return request == nullptr || request->stage != Request::Stage::receiving || request->offer_number != number;
}

class SingleCopy::Overtaking final : public Activity {
 public:
  explicit Overtaking(SingleCopy& owner) : owner_{owner} {}

  bool is_confined() const override { return true; }

  Step advance(Request&) override {
    std::deque<Pending>& pending = owner_.pending_;
    while (!pending.empty() && pending.front().is_over()) pending.pop_front();
    if (pending.empty()) {
      owner_.is_watching_ = false;
      return Step::done;
    }
    const Pending& oldest = pending.front();
    if (!has_been_idle(*oldest.from)) return Step::waiting;

    Request& receive = Request::with_id(oldest.receive);
    const Count bytes =
        std::min(oldest.from->sends_late ? longest_piece : piece_, receive.total - receive.moved);
    piece_ = std::min(2 * piece_, longest_piece);
    // A receive that was abandoned has no buffer any more.
    if (receive.outcome.bytes < receive.total ||
        !read(receive, *oldest.from, oldest.offer, receive.total - bytes, bytes)) {
      pending.pop_front();
      return Step::advanced;
    }
    receive.total -= bytes;
    receive.has_overtaken = true;
    oldest.from->sends_late = receive.total == 0 || oldest.from->sends_late;
    if (receive.moved == receive.total) finish_overtaking(receive, *oldest.from);
    return Step::advanced;
  }

 private:
  // Whether no long message has moved for a while, in either direction.
  bool has_been_idle(const Peer& sender) {
    const std::uint64_t frames = owner_.fragments_stored_ + owner_.worker_.outgoing.frames_sent;
    if (std::exchange(frames_, frames) != frames) {
      piece_ = shortest_piece;
      idle_since_.reset();
      return false;
    }
    if (sender.sends_late && !is_oversubscribed()) return true;
    // Reading the clock takes longer than a poll, and would delay the first frame.
    if (!is_oversubscribed() && piece_ == shortest_piece && ++idle_polls_ % polls_per_clock_reading != 0)
      return false;
    const Clock::time_point now = Clock::now();
    if (!idle_since_) idle_since_ = now;
    return now - *idle_since_ >= (is_oversubscribed() ? grace_when_oversubscribed : grace_with_own_cpu);
  }

  SingleCopy& owner_;
  std::uint64_t frames_ = 0;
  std::optional<Clock::time_point> idle_since_;
  Count piece_ = shortest_piece;
  unsigned idle_polls_ = 0;
};

Offer SingleCopy::offer(const Peer& to, Request& send) {
  if (!to.is_neighbour || !send.buffer.is_contiguous() || send.total < shortest_piece) return {};
  // A collective may abandon its send, which only the witness would show.
  const runtime::HeapPlace place =
      traffic_of(send.envelope.context) != Traffic::collective
          ? runtime::place_in_heap(send.buffer.data(), static_cast<std::size_t>(send.total))
          : runtime::HeapPlace{};
  if (!place && !runtime::open_to_neighbours()) return {};
  send.witness = runtime::witness_value(++offers_made_);
  if (place) return Offer{place};
  return {send.buffer.data(), {reinterpret_cast<std::uintptr_t>(&send.witness), send.witness}};
}

// The sender may have sent its last frame and reused its buffer meanwhile. Then the witness is gone, and
// those frames replace what was read.
bool SingleCopy::read(const Request& receive, Peer& from, const Offer& offer, Count offset, Count bytes) {
  if (from.link.is_ruled_out()) return false;
  const auto size = static_cast<std::size_t>(bytes);
  const bool needs_staging = !receive.buffer.is_contiguous();
  const auto staging = needs_staging ? std::make_unique_for_overwrite<std::byte[]>(size) : nullptr;
  std::uint64_t witness = 0;
  const smsc::Run runs[] = {
      {needs_staging ? staging.get() : receive.buffer.data() + offset, offer.address() + offset, size},
      {&witness, offer.witness().address, sizeof witness}};
  // On a CPU that may reorder loads, only separate system calls keep the witness last.
#ifdef __x86_64__
  const bool has_read = from.link.read(runs) == smsc::Link::Result::done;
#else
  bool has_read = from.link.read({runs, 1}) == smsc::Link::Result::done;
  std::atomic_thread_fence(std::memory_order_seq_cst);
  has_read = has_read && from.link.read({runs + 1, 1}) == smsc::Link::Result::done;
#endif
  if (!has_read || witness != offer.witness().value) return false;
  if (needs_staging) unpack(receive.buffer, offset, {staging.get(), size});
  return true;
}

bool SingleCopy::take(Request& receive, Peer& from, const Offer& offer) {
  if (receive.buffer.is_on_device()) return false;
  if (offer.is_in_heap()) {
    const std::shared_ptr<std::byte> data = heap_mappings.map(offer.place());
    if (data) unpack(receive.buffer, 0, {data.get(), static_cast<std::size_t>(receive.total)});
    return data != nullptr;
  }
  if (!runtime::reaches(from.link, from.process, offer.witness())) return false;

  CopyCosts::Choice choice{*policy == Policy::always ? Way::one_copy : Way::two_copies, false};
  // A rank with a long send of its own has no core to spare.
  const Cores cores = is_oversubscribed()      ? Cores::shared
                      : unanswered_offers_ > 0 ? Cores::busy
                                               : Cores::idle;
  // With two copies, each of a collective's many senders would need a turn on a CPU, and would write to a
  // ring that is in no cache.
  const bool has_many_senders =
      cores == Cores::shared && traffic_of(receive.envelope.context) == Traffic::collective;
  if (*policy == Policy::measured && receive.buffer.is_contiguous())
    choice = has_many_senders ? CopyCosts::Choice{Way::one_copy, false} : costs_.choose(receive.total, cores);
  if (choice.way == Way::one_copy && receive.buffer.is_contiguous()) {
    const Clock::time_point start = Clock::now();
    if (!read(receive, from, offer, 0, receive.total)) return false;
    if (choice.is_trial) costs_.report(receive.total, Way::one_copy, receive.total, Clock::now() - start);
    return true;
  }
  receive.offer_number = ++offers_taken_;
  receive.has_overtaken = false;
  if (choice.is_trial) trial_ = {.offer_number = receive.offer_number};
  return false;
}

void SingleCopy::watch(const Request& receive, Peer& from, const Offer& offer) {
  if (receive.offer_number == 0) return;
  pending_.push_back({receive.id(), receive.offer_number, &from, offer});
  if (is_watching_) return;
  worker_.start_activity(std::make_unique<Overtaking>(*this));
  is_watching_ = true;
}

void SingleCopy::note_time(const Request& receive, Count bytes, Clock::duration time) {
  trial_.bytes += bytes;
  trial_.time += time;
  if (receive.moved + bytes >= receive.total)
    costs_.report(receive.outcome.bytes, Way::two_copies, trial_.bytes, trial_.time);
}

void SingleCopy::finish_overtaking(Request& receive, Peer& from) {
  from.cleared_bytes = 0;
  from.overtaken.push_back(receive.id());
  from.send_control(FrameKind::overtaken, frame_header(Clearance{0, 0, receive.id()}));
  receive.finish();
}

}  // namespace tessera
