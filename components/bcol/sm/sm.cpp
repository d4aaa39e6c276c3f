// Collectives among ranks that share memory. This file decides how each call is carried out; every input to
// that decision is equal on all ranks.
#include <tessera/bcol.h>

#include <optional>
#include <tessera/algorithms/tuner.hpp>

#include "short_call.hpp"

namespace tessera::bcol_sm {
namespace {

using namespace plugin;

const Param<int> warm_up{
    "warm_up",
    16,
    "Calls that a communicator makes with messages before it sets up shared memory, which "
    "would cost a short-lived one more than it saves",
    {.minimum = 0, .steering = true}};
const Param<Bytes> piece_size{"piece_size",
                              64_KiB,
                              "Bytes that a rank posts at a time, where each has a CPU of its own",
                              {.minimum = line_bytes, .maximum = buffer_bytes, .steering = true}};
const Param<int> largest_flat{
    "largest_flat",
    8,
    "Most ranks whose barriers and short reductions all read each other; more use a "
    "tree, unless they are short of CPUs",
    {.minimum = 2, .steering = true}};

const Param<Bytes> buffer_size{
    "buffer_size",
    2_MiB,
    "Bytes through which each of two ranks cycles; larger teams use less. Lines are "
    "cheapest to write again once they have left their readers' own caches",
    {.maximum = 1_GiB, .steering = true}};

constexpr Count fewest_buffers = 4;

// In the warm-up, a long call counts as one more call for each this many bytes.
constexpr Count bytes_per_warm_up_call = 64 * 1024;

// The channel after those of the algorithms with messages.
constexpr int set_up_channel = 16;

enum class Method { messages, nothing, flat, tree, split };

struct Plan {
  Method method;
  Count piece = 0;
  Count largest_post = 0;  // An upper bound, which is exact if it fits a slot.
};

// The warm-up count of the flag slots, or of the data buffers, and whether their set-up has been tried.
struct Stage {
  Count calls = 0;
  bool tried = false;
};

class Module {
 public:
  static constexpr std::uint32_t operations = operation_set(
      {TESSERA_BARRIER, TESSERA_BCAST, TESSERA_GATHER, TESSERA_SCATTER, TESSERA_ALLGATHER, TESSERA_ALLTOALL,
       TESSERA_REDUCE, TESSERA_ALLREDUCE, TESSERA_REDUCE_SCATTER_BLOCK, TESSERA_REDUCE_SCATTER});

  struct State : Recycled {
    std::optional<SharedSegment> segment;
    Turns turns;
    ShortCall short_call;
    Stage slots;
    Stage buffers;
  };

  static bool serves(const tessera_team& team) {
    for (Rank rank = 0; rank < team.size; ++rank)
      if (services().message->shares_memory(process_of(team, rank)) == 0) return false;
    return team.size > 1;
  }

  explicit Module(const tessera_team& team)
      : size_{team.size},
        oversubscribed_{services().job->crowded() != 0},
        uses_tree_{!oversubscribed_ && team.size > agreed(team, largest_flat)},
        warm_up_{agreed(team, warm_up)},
        // On an oversubscribed host each round costs a time slice of every rank, so the pieces are large.
        piece_{oversubscribed_ ? buffer_bytes : static_cast<Count>(agreed(team, piece_size))},
        buffer_count_{oversubscribed_
                          ? fewest_buffers
                          : std::max(fewest_buffers, static_cast<Count>(agreed(team, buffer_size)) /
                                                         buffer_bytes / std::max(size_ / 2, 1))},
        // Messages reduce in the same order as shared memory, so that a sum's bits do not change when a
        // communicator warms up.
        messages_{team, true} {
    for (Rank rank = 0; rank < team.size; ++rank)
      doorbells_.push_back(services().job->doorbell(process_of(team, rank)));
  }

  int start(State& state, Call call, tessera_coll_task** task) const {
    // The commonest case needs no plan.
    if (state.turns.none_taken() && has_slots(state) && !uses_tree_ && !call.is_unordered() &&
        ShortCall::suits(call) && state.slots.calls >= warm_up_ && !moves_nothing(call))
      return state.short_call.start(state.turns, *state.segment, call, task);
    return start_by_plan(state, call, task);
  }

 private:
  [[gnu::noinline]] int start_by_plan(State& state, Call call, tessera_coll_task** task) const {
    const Plan plan = call.is_unordered() ? Plan{Method::messages} : plan_for(call);
    if (plan.method == Method::nothing) return MPI_SUCCESS;
    // Data buffers for each of a program's persistent collectives would take too much memory.
    if (call.is_persistent() && needs_buffers(plan)) return messages_.start(call, task);
    if (plan.method == Method::messages || !is_warm(state, plan)) return messages_.start(call, task);
    Turn turn{state.turns};
    if (turn() && has_memory(state, plan)) [[likely]]
      return start_in_shared_memory(std::move(turn), state, call, plan, task);
    return Execution::launch(when_ready(std::move(turn), state, call, plan), task);
  }

  static int start_in_shared_memory(Turn turn, State& state, Call call, const Plan& plan,
                                    tessera_coll_task** task) {
    if (plan.method == Method::flat && ShortCall::suits(call))
      return state.short_call.start(std::move(turn), *state.segment, call, task);
    return Execution::launch(in_shared_memory(std::move(turn), *state.segment, call, plan), task);
  }

  static bool moves_nothing(Call call) {
    return call.operation() != TESSERA_BARRIER && call.send().bytes() == 0;
  }

  static tessera_process process_of(const tessera_team& team, Rank rank) {
    return services().message->process(team.communicator, Team{team, 0}.in_communicator(rank));
  }

  static bool needs_buffers(const Plan& plan) { return plan.largest_post > slot_bytes; }

  static bool has_slots(const State& state) { return state.segment && state.segment->has_slots(); }

  static bool has_memory(const State& state, const Plan& plan) {
    return has_slots(state) && (!needs_buffers(plan) || state.segment->has_buffers());
  }

  bool is_warm(State& state, const Plan& plan) const {
    Stage& stage = needs_buffers(plan) ? state.buffers : state.slots;
    if (stage.calls >= warm_up_) [[likely]]
      return true;
    stage.calls += 1 + plan.largest_post / bytes_per_warm_up_call;
    return stage.calls > warm_up_;
  }

  // For calls in which a rank posts one block, or one for each rank.
  Plan plan_one(Count bytes) const { return {bytes == 0 ? Method::nothing : Method::flat, piece_, bytes}; }

  // Several pieces let the others copy one out while the root copies the next in.
  Plan plan_broadcast(Count bytes) const {
    constexpr Count pieces = 8;
    constexpr Count shortest_piece = 4 * 1024;
    Plan plan = plan_one(bytes);
    if (!oversubscribed_)
      plan.piece = std::min(piece_, std::max(shortest_piece, in_whole_lines(bytes / pieces)));
    return plan;
  }

  Plan plan_each(Count bytes, Count item_bytes, Method method) const {
    if (bytes == 0) return {Method::nothing};
    const Count piece = std::min(piece_, buffer_bytes / size_) / line_bytes * line_bytes;
    return {piece < item_bytes ? Method::messages : method, piece, spacing(bytes, size_) * size_};
  }

  Plan plan_reduction(const Buffer& input) const {
    const Count bytes = input.bytes();
    if (bytes == 0) return {Method::nothing};
    if (bytes <= slot_bytes) return {uses_tree_ ? Method::tree : Method::flat, piece_, bytes};
    // Splitting costs a second round, and saves each rank from reading all the others' data.
    const Count worth_a_round = oversubscribed_ ? 32 * 1024 : 4 * 1024;
    if (size_ > 2 && bytes * size_ > worth_a_round) return plan_each(bytes, input.type->size, Method::split);
    return {piece_ < input.type->size ? Method::messages : Method::flat, piece_, bytes};
  }

  Plan plan_for(Call call) const {
    switch (call.operation()) {
      case TESSERA_BARRIER:
        return {uses_tree_ ? Method::tree : Method::flat};
      case TESSERA_REDUCE:
      case TESSERA_ALLREDUCE:
        return plan_reduction(call.send());
      case TESSERA_BCAST:
        return plan_broadcast(call.receive().bytes());
      case TESSERA_ALLGATHER:
        return plan_one(call.receive().bytes());
      case TESSERA_GATHER:
        return plan_one((call.is_root() ? call.receive() : call.send()).bytes());
      case TESSERA_SCATTER:
        return plan_each((call.is_root() ? call.send() : call.receive()).bytes(), 1, Method::flat);
      case TESSERA_ALLTOALL:
        return plan_each(call.receive().bytes(), 1, Method::flat);
      default:
        return plan_each(longest_part(call) * call.send().type->size, call.send().type->size, Method::flat);
    }
  }

  static Task in_shared_memory(Turn turn, SharedSegment& segment, Call call, const Plan& plan) {
    if (plan.method == Method::tree) return reduce_up_tree(std::move(turn), segment, call);
    if (plan.method == Method::split) return reduce_split(std::move(turn), segment, call, plan.piece);
    switch (call.operation()) {
      case TESSERA_REDUCE:
      case TESSERA_ALLREDUCE:
        return reduce_whole(std::move(turn), segment, call, plan.piece);
      case TESSERA_BCAST:
        return broadcast(std::move(turn), segment, call, plan.piece);
      case TESSERA_GATHER:
        return gather(std::move(turn), segment, call, plan.piece);
      case TESSERA_SCATTER:
        return scatter(std::move(turn), segment, call, plan.piece);
      case TESSERA_ALLGATHER:
        return allgather(std::move(turn), segment, call, plan.piece);
      case TESSERA_ALLTOALL:
        return alltoall(std::move(turn), segment, call, plan.piece);
      default:
        return reduce_scatter(std::move(turn), segment, call, plan.piece);
    }
  }

  // Setting up is part of the collective that first needs it, so no nonblocking call has to wait for peers.
  Task when_ready(Turn turn, State& state, Call call, Plan plan) const {
    co_await until(turn);
    const Team team = call.team().on_channel(set_up_channel);
    if (!state.segment) state.segment.emplace(team.rank(), doorbells_, buffer_count_);
    SharedSegment& segment = *state.segment;
    if (!std::exchange(state.slots.tried, true)) co_await segment.share_slots(team);
    if (segment.has_slots() && needs_buffers(plan) && !std::exchange(state.buffers.tried, true))
      co_await segment.share_buffers(team);
    Subtask algorithm;
    const auto start_algorithm = [&](tessera_coll_task** task) {
      return has_memory(state, plan) ? start_in_shared_memory(std::move(turn), state, call, plan, task)
                                     : messages_.start(call, task);
    };
    algorithm.start(start_algorithm);
    co_await end_of(algorithm);
  }

  Rank size_;
  bool oversubscribed_;
  bool uses_tree_;
  Count warm_up_;
  Count piece_;
  Count buffer_count_;
  Tuner messages_;
  std::vector<tessera_doorbell*> doorbells_;
};

constexpr tessera_coll table = coll_table<Module>();

}  // namespace
}  // namespace tessera::bcol_sm

TESSERA_COMPONENT(.framework = "bcol", .interface_version = TESSERA_BCOL_VERSION, .name = "sm",
                  .description = "Collectives among ranks that share memory", .priority = 60,
                  .interface = &tessera::bcol_sm::table)
