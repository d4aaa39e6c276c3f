#include "engine/rma/neighbour_access.hpp"

#include <sched.h>

#include "core/base/immortal.hpp"
#include "engine/messaging/progress.hpp"
#include "engine/messaging/send.hpp"
#include "engine/rma/batches/image.hpp"
#include "engine/rma/batches/outbox.hpp"
#include "runtime/neighbours.hpp"

namespace tessera::rma {
namespace {

using Result = smsc::Link::Result;
using Clock = std::chrono::steady_clock;

// How long an origin waits for its target to claim a batch: about what the system calls would cost.
constexpr std::chrono::microseconds grace{3};
constexpr std::chrono::nanoseconds grace_per_run{100};
constexpr unsigned polls_per_clock_reading = 16;

// Each run costs smsc the pinning of a page. With more runs than this, it is worth waiting for a descheduled
// target, and in an active-target epoch the batch goes as a message.
constexpr Count few_runs = 16;

constexpr Count staged_piece = 128 * 1024;
constexpr std::uint64_t page = 4096;

// The kernel copies with a string instruction. If the source lies just before the destination within a page,
// as aligned memory does before malloc's, CPUs take each load to depend on the last store, and crawl.
bool trails_closely(std::uint64_t source, std::uint64_t destination) {
  return (destination - source - 1) % page < plugin::cache_line - 1;
}

// One-sided calls hold all locks, and give up none while they use this.
struct Workspace {
  Executor executor;
  Image image;
  std::vector<std::byte> staging = std::vector<std::byte>(staged_piece + page);
};

Workspace& workspace() {
  static Immortal<Workspace> instance;
  return *instance;
}

}  // namespace

NeighbourAccess::NeighbourAccess(Window& window, Rank target)
    : window_{window},
      rank_{target},
      target_{window.targets[target]},
      control_{*window.shared_targets.controls[target_.place]},
      peer_{window.communicator().worker().peer_of(window.communicator().group().process(target))},
      memory_{window.private_memory[target_.place]} {}

bool NeighbourAccess::works() {
  return peer_.is_neighbour && !control_.has_device_memory &&
         runtime::reaches(peer_.link, peer_.process, memory_.witness);
}

bool NeighbourAccess::knows_attached_memory() {
  return window_.flavour() != Flavour::dynamic || attached_.catch_up(control_.journal, peer_.link);
}

// The origin has checked the bounds of other windows already.
bool NeighbourAccess::offers(Count offset, Count bytes) const {
  Count end = 0;
  return window_.flavour() != Flavour::dynamic ||
         (!__builtin_add_overflow(offset, bytes, &end) && attached_.holds(offset, end));
}

std::optional<NeighbourAccess::Bytes> NeighbourAccess::carry_out(Bytes batch, Count answer_bytes,
                                                                 const BatchTraits& traits) {
  if (!works()) return {};
  const bool fits = std::max<std::size_t>(batch.size(), answer_bytes) <= Outbox::capacity;
  const bool is_for_message = traits.runs > few_runs && target_.access < Target::Access::unchecked;
  const bool is_worth_calling = !is_oversubscribed() || (traits.runs > few_runs && !is_for_message);
  const bool is_absent = absent_at_ == control_.calls_in_vain.load(std::memory_order_relaxed);
  if (fits && is_worth_calling && !is_absent && !traits.has_unnamed_pairs) {
    if (const std::optional<Bytes> answer = have_target_carry_out(batch, traits.runs)) return answer;
  }
  return is_for_message ? std::nullopt : carry_out_alone(batch, traits);
}

std::optional<NeighbourAccess::Bytes> NeighbourAccess::have_target_carry_out(Bytes batch, Count runs) {
  Communicator& communicator = window_.communicator();
  Outbox* outbox = Outbox::of(peer_.worker.self());
  if (outbox == nullptr) return {};
  const std::uint32_t calls_in_vain = control_.calls_in_vain.load(std::memory_order_relaxed);
  outbox->post(peer_.process, communicator.context(Traffic::one_sided), batch);
  const bool was_called =
      send_at_once(Buffer::of_bytes(nullptr, 0), {communicator, rank_, outbox_tag, Traffic::one_sided});

  std::optional<Clock::time_point> deadline;
  for (unsigned polls = 1;; ++polls) {
    if (const std::optional<Bytes> answer = outbox->answer()) return answer;
    move_frames();  // The target may be waiting in the same way for this process.
    if (is_oversubscribed()) {
      sched_yield();
    } else if (was_called && polls % polls_per_clock_reading != 0) {
      continue;
    }
    const Clock::time_point now = Clock::now();
    if (!deadline) deadline = was_called ? now + grace + runs * grace_per_run : now;
    if (now < *deadline) continue;
    if (outbox->take_back()) break;
    if (now > *deadline + 10 * grace)
      sched_yield();  // The target has lost its CPU in the midst of the batch.
  }
  if (was_called) absent_at_ = calls_in_vain;
  return {};
}

std::optional<NeighbourAccess::Bytes> NeighbourAccess::carry_out_alone(Bytes batch,
                                                                       const BatchTraits& traits) {
  if (!knows_attached_memory()) return {};
  Executor& executor = workspace().executor;
  Image& image = workspace().image;
  const auto is_offered = [&](Count offset, Count bytes) { return offers(offset, bytes); };
  image.lay_out(executor, batch, is_offered, true);

  std::optional<BulkAccess> guard;
  if (traits.has_accumulations) guard.emplace(window_.shared_targets, target_.place);
  if (peer_.link.read(image.runs_to_fetch(memory_.base)) != Result::done) return {};
  image.run(executor, batch, is_offered);
  const Result result = peer_.link.write(image.runs_to_store(memory_.base));
  // Puts may be repeated, and the target can write to pages that smsc cannot pin, such as a device's.
  if (result == Result::refused || (result == Result::failed && !traits.has_accumulations)) return {};
  if (result == Result::failed) executor.abandon(MPI_ERR_BUFFER);
  return executor.answer();
}

std::optional<int> NeighbourAccess::transfer_long(Direction direction, const Buffer& buffer, Count offset) {
  if (!works() || !knows_attached_memory()) return {};
  if (!offers(offset, buffer.bytes())) return MPI_ERR_RMA_RANGE;
  const std::uint64_t remote = memory_.base + offset;
  const auto own = reinterpret_cast<std::uintptr_t>(buffer.data());
  const bool is_staged =
      !buffer.is_contiguous() ||
      (direction == Direction::put ? trails_closely(own, remote) : trails_closely(remote, own));
  const Count piece = is_staged ? staged_piece : buffer.bytes();
  std::byte* const staging =
      is_staged ? workspace().staging.data() +
                      (remote - reinterpret_cast<std::uintptr_t>(workspace().staging.data())) % page
                : nullptr;
  for (Count done = 0; done < buffer.bytes(); done += piece) {
    const std::span local{is_staged ? staging : buffer.data(),
                          static_cast<std::size_t>(std::min(piece, buffer.bytes() - done))};
    const smsc::Run run{local.data(), remote + done, local.size()};
    if (is_staged && direction == Direction::put) pack(buffer, done, local);
    const Result result =
        direction == Direction::put ? peer_.link.write({&run, 1}) : peer_.link.read({&run, 1});
    if (result != Result::done) return {};
    if (is_staged && direction == Direction::get) unpack(buffer, done, local);
  }
  return MPI_SUCCESS;
}

}  // namespace tessera::rma
