#include "engine/rma/operations.hpp"

#include "engine/messaging/progress.hpp"
#include "engine/objects/datatype/host_copy.hpp"
#include "engine/rma/memory/atomic_update.hpp"
#include "engine/rma/remote_operations.hpp"
#include "engine/rma/synchronisation.hpp"

namespace tessera::rma {
namespace {

[[noreturn, gnu::cold]] void reject_range(const Destination& where) {
  const Target& target = where.window.targets[where.rank];
  if (where.window.flavour() == Flavour::dynamic)
    fail(MPI_ERR_RMA_RANGE, "target_disp is {:#x}, but not all of that memory is attached to the window",
         where.displacement);
  fail(where.displacement < 0 ? MPI_ERR_DISP : MPI_ERR_RMA_RANGE,
       "{} x {} at target_disp {} (in units of {} bytes) do not fit the {} bytes that rank {} has in the "
       "window",
       where.count, where.type.describe(), where.displacement, target.unit, target.size, where.rank);
}

[[noreturn, gnu::cold]] void reject_sizes(const char* source, Count bytes, const char* destination,
                                          Count room) {
  fail(MPI_ERR_TRUNCATE, "the {} has {} bytes, but the {} has room for only {}", source, bytes, destination,
       room);
}

// A target checks its own attached memory, so this checks only operations on the calling rank.
[[gnu::noinline]] void check_attached(const Destination& where) {
  if (where.rank != where.window.communicator().rank) return;
  const Buffer runs{displaced(nullptr, where.displacement), where.count, &where.type};
  for_each_run(runs, 0, runs.bytes(), [&](const std::byte* run, Count length) {
    if (!where.window.offers(reinterpret_cast<Count>(run), length)) reject_range(where);
  });
}

// The destination is not empty.
[[gnu::always_inline]] inline Count checked_offset(const Destination& where, const Target& target) {
  if (where.window.flavour() == Flavour::dynamic) [[unlikely]] {
    check_attached(where);
    return where.displacement;
  }
  const Int128 offset = Int128{where.displacement} * target.unit;
  const Int128 reach = Int128{where.count - 1} * where.type.extent;
  const Int128 first = offset + where.type.true_lower_bound;
  if (where.displacement < 0 || first + std::min<Int128>(reach, 0) < 0 ||
      first + std::max<Int128>(reach, 0) + where.type.true_extent > target.size)
    reject_range(where);
  return static_cast<Count>(offset);
}

// A checked destination: its address in this process for a shared target, and else its offset from the base.
struct Reached {
  Buffer buffer;
  Target* target;  // Null if there is nothing to do.
};

[[gnu::always_inline]] inline Reached reach(const Destination& where, Target& target) {
  Buffer buffer{nullptr, where.count, &where.type};
  admit(where.window, target);
  where.window.unflushed = Window::Accesses::plain;
  if (where.count == 0 || where.type.size == 0) [[unlikely]]
    return {buffer, nullptr};
  const Count offset = checked_offset(where, target);
  buffer.base = displaced(target.is_shared ? where.window.memory_of(target) : nullptr, offset);
  return {buffer, &target};
}

[[gnu::always_inline]] inline Reached reach(const Destination& where) {
  if (where.rank == MPI_PROC_NULL) [[unlikely]]
    return {{nullptr, where.count, &where.type}, nullptr};
  return reach(where, where.window.targets[where.rank]);
}

// Single words are the commonest, and cost less than the calls to copy them.
[[gnu::always_inline]] inline void copy_for_access(const Buffer& from, const Buffer& to) {
  constexpr Count word = 8;
  if (from.bytes() == word && from.is_contiguous() && to.is_contiguous()) {
    std::memmove(to.data(), from.data(), word);
  } else {
    copy(from, to);
  }
}

bool only_moves(const Operator& op) {
  return op.operation() == Operation::replace || op.operation() == Operation::no_op;
}

[[gnu::always_inline]] inline void check_operator(const Operator& op, const Datatype& type) {
  if (only_moves(op)) return;
  if (op.operation() == Operation::user)
    fail(MPI_ERR_OP, "op is the user's own, but one-sided calls take only predefined operators");
  check_applies(op, type);
}

void accumulate_locally(const SharedTargets& shared_targets, Place place, const Accumulation& accumulation,
                        const Buffer& target) {
  accumulation.for_each_piece(largest_update, [&](Count offset, Count bytes) {
    const auto size = static_cast<std::size_t>(bytes);
    std::byte operands[largest_update];
    std::byte results[largest_update];
    Update update{accumulation.op, accumulation.element, nullptr, accumulation.result ? results : nullptr,
                  bytes};
    if (const Buffer* origin = accumulation.origin) {
      update.operands = origin->is_contiguous() ? origin->data() + offset : operands;
      if (!origin->is_contiguous()) pack(*origin, offset, {operands, size});
    }
    if (target.is_contiguous()) {
      update_run(shared_targets, place, target.data() + offset, update);
    } else {
      update_scattered(
          shared_targets, place, update,
          [&](std::byte* values) {
            pack(target, offset, {values, size});
          },
          [&](const std::byte* values) {
            unpack(target, offset, {values, size});
          });
    }
    if (accumulation.result != nullptr) unpack(*accumulation.result, offset, {results, size});
  });
}

void carry_out(const Accumulation& accumulation, const Destination& to, const Reached& reached) {
  if (!reached.target->is_shared)
    return accumulate_remotely(to.window.remote_target(to.rank), accumulation, reached.buffer);
  accumulate_locally(to.window.shared_targets, reached.target->place, accumulation, reached.buffer);
}

// Completes the earlier operations on one target locally. It also waits until they have left this process,
// which may compute for long afterwards. Operations that need no answer stay in their batch until the first
// poll, so that later ones can join them.
class EarlierOperations final : public Activity {
 public:
  EarlierOperations(Window& window, RemoteTarget& remote) : window_{window}, remote_{remote} {
    if (remote.uses_origin_buffers()) send();
  }

  Step advance(Request&) override {
    const bool was_sent = last_batch_ != 0;
    if (!was_sent) send();
    if (remote_.has_reached(mark_) && remote_.has_left(last_batch_)) return Step::done;
    return was_sent ? Step::waiting : Step::advanced;
  }

  std::string describe(const Request&) const override { return remote_.describe(); }

 private:
  void send() {
    last_batch_ = remote_.mark(Completion::remote);
    mark_ = remote_.mark(Completion::local);
  }

  Ref<Window> window_;
  RemoteTarget& remote_;
  RemoteTarget::Mark last_batch_ = 0;
  RemoteTarget::Mark mark_ = 0;
};

}  // namespace

void put(const Buffer& origin, const Destination& to) {
  const auto [buffer, target] = reach(to);
  if (to.rank != MPI_PROC_NULL && origin.bytes() > buffer.bytes())
    reject_sizes("origin", origin.bytes(), "target", buffer.bytes());
  if (target == nullptr) return;
  if (!target->is_shared) return put_remotely(to.window.remote_target(to.rank), origin, buffer);
  copy_for_access(origin, buffer);
}

void get(const Buffer& origin, const Destination& from) {
  const bool follows_plain_access = from.window.unflushed == Window::Accesses::plain;
  const auto [buffer, target] = reach(from);
  if (target == nullptr) return;
  if (buffer.bytes() > origin.bytes()) reject_sizes("target", buffer.bytes(), "origin", origin.bytes());
  if (!target->is_shared) return get_remotely(from.window.remote_target(from.rank), origin, buffer);
  copy_for_access(buffer, origin);
  if (!follows_plain_access) from.window.unflushed = Window::Accesses::only_atomic_or_loads;
}

void accumulate(const Buffer& origin, const Buffer* result, const Destination& to, const Operator& op) {
  if (origin.is_on_device()) [[unlikely]]
    return accumulate(LoadedCopy{origin}.buffer(), result, to, op);
  if (to.count != 0 && to.type.size != 0) check_operator(op, to.type);
  const Reached reached = reach(to);
  const Count bytes = reached.buffer.bytes();
  const Count changed = op.operation() == Operation::no_op ? 0 : origin.bytes();
  if (to.rank != MPI_PROC_NULL && changed > bytes) reject_sizes("origin", changed, "target", bytes);
  if (reached.target == nullptr) return;
  if (result != nullptr && bytes > result->bytes()) reject_sizes("target", bytes, "result", result->bytes());
  if (changed > 0 && !only_moves(op) && origin.type->representation() != to.type.representation())
    fail(MPI_ERR_TYPE, "origin_datatype is {} and target_datatype {}, but both must be made of the same type",
         origin.type->describe(), to.type.describe());

  const Datatype& element = to.type.element() != nullptr ? *to.type.element() : byte_type();
  carry_out({op, element, &origin, result, 0, changed}, to, reached);
  if (result != nullptr && changed < bytes)
    carry_out({predefined_operator(MPI_NO_OP), element, nullptr, result, changed, bytes}, to, reached);
}

void fetch_and_operate(const void* origin, void* result, const Destination& to, const Operator& op) {
  Target* const addressed = to.rank != MPI_PROC_NULL ? &to.window.targets[to.rank] : nullptr;
  if (addressed == nullptr || !addressed->is_shared || to.type.contiguous == 0) {
    const Buffer fetched{result, 1, &to.type};
    return accumulate({const_cast<void*>(origin), 1, &to.type}, &fetched, to, op);
  }
  check_operator(op, to.type);
  const bool follows_plain_access = to.window.unflushed == Window::Accesses::plain;
  const auto [buffer, target] = reach(to, *addressed);
  if (target == nullptr) return;
  auto* const value = static_cast<std::byte*>(buffer.base);
  const auto update = [&] {
    return Update{op, to.type, static_cast<const std::byte*>(origin), static_cast<std::byte*>(result),
                  to.type.size};
  };
  if (!update_atomically(to.window.shared_targets, target->place, value, update())) [[unlikely]]
    return update_run(to.window.shared_targets, target->place, value, update());
  if (!follows_plain_access) to.window.unflushed = Window::Accesses::only_atomic_or_loads;
}

void compare_and_swap(const void* origin, const void* expected, const Buffer& result, const Destination& to) {
  const Family family = to.type.family();
  const bool is_character = family == Family::other && to.type.is_basic();
  if (family != Family::integer && family != Family::logical && family != Family::byte && !is_character)
    fail(MPI_ERR_TYPE, "datatype is {}, but only integers, logical values and bytes can be compared",
         to.type.describe());
  const auto [buffer, target] = reach(to);
  if (target == nullptr) return;
  if (!target->is_shared)
    return swap_remotely(to.window.remote_target(to.rank), origin, expected, result, buffer);
  std::byte before[largest_swap];
  compare_and_swap(to.window.shared_targets, target->place, buffer.data(),
                   {static_cast<const std::byte*>(origin), static_cast<const std::byte*>(expected),
                    result.is_contiguous() ? result.data() : before, to.type.size});
  if (!result.is_contiguous()) unpack(result, 0, {before, static_cast<std::size_t>(to.type.size)});
}

Ref<Request> request_for_earlier_operations(Window& window, Rank rank) {
  RemoteTarget* remote = rank != MPI_PROC_NULL ? window.targets[rank].remote.get() : nullptr;
  if (remote == nullptr || remote->is_idle()) {
    progress_now_and_then();
    return window.communicator().worker().completed_request();
  }
  return start_activity(window.communicator(), std::make_unique<EarlierOperations>(window, *remote));
}

}  // namespace tessera::rma
