#include "engine/rma/rdma_access.hpp"

#include "core/base/immortal.hpp"
#include "engine/rma/batches/image.hpp"

namespace tessera::rma {
namespace {

using Kind = Command::Kind;

// One-sided calls hold all locks, and give up none while they use this.
struct RdmaWorkspace {
  Executor executor;
  Image image;
};

RdmaWorkspace& rdma_workspace() {
  static Immortal<RdmaWorkspace> instance;
  return *instance;
}

// The origin has checked the bounds, or has found a region for each run.
bool always_offered(Count, Count) { return true; }

std::uint64_t word_at(const std::byte* start, Count bytes) {
  std::uint64_t word = 0;
  std::memcpy(&word, start, bytes);
  return word;
}

std::optional<int> atomic_operation_for(const Update& update) {
  if (update.op.operation() == Operation::replace) return TESSERA_BTL_ATOMIC_SWAP;
  if (update.element.family() != Family::integer) return std::nullopt;
  switch (update.op.operation()) {
    case Operation::sum:
      return TESSERA_BTL_ATOMIC_ADD;
    case Operation::bit_and:
      return TESSERA_BTL_ATOMIC_AND;
    case Operation::bit_or:
      return TESSERA_BTL_ATOMIC_OR;
    case Operation::bit_xor:
      return TESSERA_BTL_ATOMIC_XOR;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::unique_ptr<RdmaAccess> RdmaAccess::open(Window& window, Rank target) {
  std::unique_ptr<RdmaLink> link = RdmaLink::open(window.communicator(), target);
  return link ? std::make_unique<RdmaAccess>(window, target, std::move(link)) : nullptr;
}

RdmaAccess::RdmaAccess(Window& window, Rank target, std::unique_ptr<RdmaLink> link)
    : window_{window}, target_{window.targets[target]}, link_{std::move(link)} {
  if (link_->has_atomics() && link_->control() != nullptr) locks_.emplace(*link_);
  if (window.flavour() != Flavour::dynamic && link_->first_region() != nullptr)
    base_ = link_->first_region()->address();
}

RdmaLink::Region* RdmaAccess::region_with(Count offset, Count bytes) const {
  return link_->region_with(base_ + offset, static_cast<std::size_t>(bytes));
}

bool RdmaAccess::start_long(Direction direction, const Buffer& buffer, Count offset) {
  if (!buffer.is_contiguous()) return false;
  if (window_.flavour() == Flavour::dynamic) link_->catch_up();
  RdmaLink::Region* region = region_with(offset, buffer.bytes());
  if (region == nullptr) return false;
  const std::span local{buffer.data(), static_cast<std::size_t>(buffer.bytes())};
  if (direction == Direction::put) {
    link_->put(*region, base_ + offset, local);
  } else {
    link_->get(*region, base_ + offset, local);
  }
  return true;
}

// A target that has to take part in the synchronisation anyway gets its batches as messages, since one
// message costs less than an access for each run.
bool RdmaAccess::start(Bytes batch, const BatchTraits& traits, std::span<std::byte> answer) {
  const bool is_active_epoch = window_.epochs.fence == Epochs::Fence::used || window_.epochs.started;
  if (is_active_epoch || (traits.has_accumulations && !locks_)) return false;
  if (window_.flavour() == Flavour::dynamic) link_->catch_up();
  if (!holds_all_of(batch)) return false;

  const AnswerHead success = MPI_SUCCESS;
  std::memcpy(answer.data(), &success, sizeof success);
  std::byte* const fetched = answer.data() + sizeof success;
  if (!traits.has_accumulations) {
    start_transfers(batch, fetched);
  } else if (traits.runs > 1 || !update_word(batch, fetched)) {
    update_image(batch, answer);
  }
  return true;
}

bool RdmaAccess::holds_all_of(Bytes batch) const {
  Executor& executor = rdma_workspace().executor;
  for (executor.begin(batch); executor.has_commands();) {
    const Command command = executor.next_command();
    if (!executor.read_segments(
            command, [&](Count offset, Count bytes) { return region_with(offset, bytes) != nullptr; }))
      return false;
    executor.take_data(command);
  }
  return true;
}

void RdmaAccess::start_transfers(Bytes batch, std::byte* fetched) {
  Executor& executor = rdma_workspace().executor;
  for (executor.begin(batch); executor.has_commands();) {
    const Command command = executor.next_command();
    executor.read_segments(command, always_offered);
    const std::byte* data = executor.take_data(command);
    executor.for_each_run(std::identity{}, [&](Count offset, std::size_t bytes) {
      RdmaLink::Region& region = *region_with(offset, static_cast<Count>(bytes));
      if (command.kind == Kind::put) {
        link_->put(region, base_ + offset, {std::exchange(data, data + bytes), bytes});
      } else {
        link_->get(region, base_ + offset, {std::exchange(fetched, fetched + bytes), bytes});
      }
    });
  }
  link_->flush();
}

// Under an exclusive lock nobody else accumulates.
void RdmaAccess::guard(std::optional<RdmaLocks::Guard>& guard, LockMode mode) {
  if (target_.access != Target::Access::exclusive) guard.emplace(*locks_, mode);
}

// For a batch of one run. Returns false, having done nothing, if the card has no such operation.
bool RdmaAccess::update_word(Bytes batch, std::byte* fetched) {
  Executor& executor = rdma_workspace().executor;
  executor.begin(batch);
  const Command command = executor.next_command();
  executor.read_segments(command, always_offered);
  const Count offset = executor.segments().front().offset;
  const std::uint64_t address = base_ + offset;
  const auto bytes = static_cast<std::size_t>(command.bytes);
  if ((bytes != sizeof(std::uint32_t) && bytes != sizeof(std::uint64_t)) || address % bytes != 0)
    return false;

  const bool is_swap = command.kind == Kind::swap;
  std::optional<int> operation = TESSERA_BTL_ATOMIC_COMPARE_AND_SWAP;
  const std::byte* operands = nullptr;  // None for MPI_NO_OP.
  if (is_swap) {
    operands = executor.take_data(command);
  } else {
    const Update update = executor.update_of(command);
    operation = atomic_operation_for(update);
    operands = update.operands;
    if (update.element.size != command.bytes || (operands != nullptr && !operation)) return false;
  }

  RdmaLink::Region& region = *region_with(offset, command.bytes);
  std::optional<RdmaLocks::Guard> shared;
  guard(shared, LockMode::shared);
  if (operands == nullptr) {
    link_->read(region, address, {fetched, bytes});
    return true;
  }
  const std::uint64_t before =
      link_->update(region, address, bytes, *operation, word_at(operands, command.bytes),
                    is_swap ? word_at(operands + bytes, command.bytes) : 0);
  if (command.kind != Kind::accumulate) std::memcpy(fetched, &before, bytes);
  return true;
}

void RdmaAccess::update_image(Bytes batch, std::span<std::byte> answer) {
  auto& [executor, image] = rdma_workspace();
  // Each attachment is a region of its own, even if it touches the next.
  image.lay_out(executor, batch, always_offered, window_.flavour() != Flavour::dynamic);
  const auto region_of = [&](const smsc::Run& run) { return link_->region_with(run.remote, run.bytes); };

  std::optional<RdmaLocks::Guard> exclusive;
  guard(exclusive, LockMode::exclusive);
  for (const smsc::Run& run : image.runs_to_fetch(base_))
    link_->get(*region_of(run), run.remote, {static_cast<std::byte*>(run.local), run.bytes});
  link_->finish();
  image.run(executor, batch, always_offered);
  for (const smsc::Run& run : image.runs_to_store(base_))
    link_->put(*region_of(run), run.remote, {static_cast<std::byte*>(run.local), run.bytes});
  link_->finish();
  std::ranges::copy(executor.answer(), answer.begin());
}

}  // namespace tessera::rma
