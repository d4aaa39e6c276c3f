// Collectives among ranks that share memory. This file decides how each call is carried out; every input to
// that decision is equal on all ranks.
#include <tessera/bcol.h>

#include <optional>
#include <tessera/algorithms/neighbors.hpp>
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
                              {.minimum = line_bytes, .maximum = usual_buffer_bytes, .steering = true}};
const Param<int> largest_flat{
    "largest_flat",
    8,
    "Most ranks whose barriers and short reductions all read each other; more use a "
    "tree, unless they are short of CPUs",
    {.minimum = 2, .steering = true}};

const Param<Bytes> largest_whole{
    "largest_whole",
    4_KiB,
    "Most bytes of all ranks together that each reads in a reduction; above it each combines one slice. "
    "Ranks that are short of CPUs read 8 times as much",
    {.maximum = 1_MiB, .steering = true}};

const Param<Bytes> buffer_size{
    "buffer_size",
    2_MiB,
    "Bytes through which each of two ranks cycles; larger teams use less. Lines are "
    "cheapest to write again once they have left their readers' own caches",
    {.maximum = 1_GiB, .steering = true}};

const Param<Bytes> largest_listed{
    "largest_listed",
    8_KiB,
    "Longest block that gatherv, scatterv, alltoallv and neighbourhood collectives post, "
    "where each rank has a CPU of its own; longer ones go as messages",
    {.maximum = usual_buffer_bytes, .steering = true}};

constexpr Count usual_buffer_count = 4;
constexpr Count fewest_buffers = 2;

// A data buffer has room for this much for each rank, so that a round moves more than its flags cost.
constexpr Count shortest_share = 4 * 1024;

// In the warm-up, a long call counts as one more call for each this many bytes.
constexpr Count bytes_per_warm_up_call = 64 * 1024;

// The channel after those of the algorithms with messages.
constexpr int set_up_channel = 16;

enum class Method { messages, nothing, flat, tree, split, deliveries, listed, chain, pair };

// For --explain, in the order of Method.
constexpr const char* method_names[] = {"messages",
                                        "nothing",
                                        "shared memory (flat)",
                                        "shared memory (tree)",
                                        "shared memory (slices)",
                                        "shared memory (deliveries)",
                                        "shared memory (lists)",
                                        "shared memory (chain)",
                                        "shared memory (pair)"};

void note_method(Call call, Method method) {
  const int number = static_cast<int>(method);
  note_algorithm(call.operation(), first_own_algorithm + number, method_names[number]);
}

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
  static constexpr std::uint32_t operations = every_operation;

  struct State : Recycled {
    // NOLINTNEXTLINE(modernize-use-equals-default): that would first zero the room of the empty optionals.
    State() {}

    std::optional<SharedSegment> segment;
    Turns turns;
    ShortCall short_call;
    std::uint32_t short_operations = 0;  // Those that have run as short calls, and from then on need no plan.
    Stage slots;
    Stage buffers;
  };

  static bool serves(const tessera_team& team) {
    for (Rank rank = 0; rank < team.size; ++rank)
      if (services().message->shares_memory(Team(team, 0).process(rank)) == 0) return false;
    return team.size > 1;
  }

  explicit Module(const tessera_team& team)
      : size_{team.size},
        oversubscribed_{services().job->crowded() != 0},
        uses_tree_{!oversubscribed_ && team.size > agreed(team, largest_flat)},
        warm_up_{agreed(team, warm_up)},
        // On an oversubscribed host each round costs a time slice of every rank, so the pieces are large.
        piece_{oversubscribed_ ? usual_buffer_bytes : static_cast<Count>(agreed(team, piece_size))},
        largest_listed_{oversubscribed_ ? usual_buffer_bytes
                                        : static_cast<Count>(agreed(team, largest_listed))},
        largest_whole_{static_cast<Count>(agreed(team, largest_whole)) * (oversubscribed_ ? 8 : 1)},
        buffer_bytes_{std::max(usual_buffer_bytes * (oversubscribed_ ? 2 : 1), shortest_share * size_)},
        buffer_count_{buffer_count_for(static_cast<Count>(agreed(team, buffer_size)))},
        scans_in_order_{!uses_tree_ || must_be_reproducible(team)},
        // Messages reduce in the same order as shared memory, so that a sum's bits do not change when a
        // communicator warms up.
        tuner_{team, true} {
    for (Rank rank = 0; rank < team.size; ++rank)
      doorbells_.push_back(services().job->doorbell(Team(team, 0).process(rank)));
  }

  int start(State& state, Call call, tessera_coll_task** task) const {
    if ((state.short_operations >> call.operation() & 1U) != 0 && state.turns.none_taken() &&
        !call.is_unordered() && call.send().bytes() <= slot_bytes && !moves_nothing(call))
      return state.short_call.start(state.turns, *state.segment, call, task);
    return start_by_plan(state, call, task);
  }

 private:
  [[gnu::noinline]] int start_by_plan(State& state, Call call, tessera_coll_task** task) const {
    const Plan plan = call.is_unordered() ? Plan{Method::messages} : plan_for(call);
    if (plan.method == Method::nothing) return MPI_SUCCESS;
    if (plan.method == Method::messages || !is_warm(state, plan)) return start_with_messages(call, task);
    Turn turn{state.turns};
    if (turn() && has_memory(state, plan)) [[likely]]
      return start_in_shared_memory(std::move(turn), state, call, plan, task);
    return Execution::launch(when_ready(std::move(turn), state, call, plan), task);
  }

  Count buffer_count_for(Count bytes_of_two_ranks) const {
    if (buffer_bytes_ > usual_buffer_bytes) return fewest_buffers;
    if (oversubscribed_) return usual_buffer_count;
    return std::max(usual_buffer_count, bytes_of_two_ranks / buffer_bytes_ / std::max(size_ / 2, 1));
  }

  int start_with_messages(Call call, tessera_coll_task** task) const {
    if (!is_scan(call.operation()) && call.raw().neighbors == nullptr) return tuner_.start(call, task);
    note_method(call, Method::messages);
    if (!is_scan(call.operation())) return Execution::launch(neighbor_exchange(call), task);
    if (call.send().bytes() == 0) return MPI_SUCCESS;
    return Execution::launch(scan_with_messages(call), task);
  }

  Task scan_with_messages(Call call) const {
    const bool is_inclusive = call.operation() == TESSERA_SCAN;
    if (scans_in_order_)
      return (is_inclusive ? linear_scan : linear_exclusive_scan)(call.team(), call.op(), call.send(),
                                                                  call.receive());
    if (is_inclusive) return recursive_doubling_scan(call.team(), call.op(), call.send(), call.receive());
    return recursive_doubling_exclusive_scan(call.team(), call.op(), call.send(), call.receive());
  }

  static int start_in_shared_memory(Turn turn, State& state, Call call, const Plan& plan,
                                    tessera_coll_task** task) {
    note_method(call, plan.method);
    if (plan.method == Method::flat && ShortCall::suits(call)) {
      state.short_operations |= 1U << call.operation();
      return state.short_call.start(std::move(turn), *state.segment, call, task);
    }
    return Execution::launch(in_shared_memory(std::move(turn), *state.segment, call, plan), task);
  }

  static bool moves_nothing(Call call) {
    return call.operation() != TESSERA_BARRIER && call.send().bytes() == 0;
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
    stage.calls += 1 + (plan.method == Method::listed ? 0 : plan.largest_post / bytes_per_warm_up_call);
    return stage.calls > warm_up_;
  }

  // For calls in which a rank posts one block, or one for each rank.
  Plan plan_one(Count bytes) const { return {bytes == 0 ? Method::nothing : Method::flat, piece_, bytes}; }

  // Several pieces let readers copy one out while the writer copies the next in.
  Plan plan_one_way(Count bytes) const {
    constexpr Count pieces = 8;
    constexpr Count shortest_piece = 4 * 1024;
    Plan plan = plan_one(bytes);
    if (!oversubscribed_)
      plan.piece = std::min(piece_, std::max(shortest_piece, in_whole_lines(bytes / pieces)));
    return plan;
  }

  Plan plan_each(Count bytes, Count item_bytes, Method method) const {
    if (bytes == 0) return {Method::nothing};
    const Count piece = std::min(piece_, buffer_bytes_ / size_) / line_bytes * line_bytes;
    return {piece < item_bytes ? Method::messages : method, piece, spacing(bytes, size_) * size_};
  }

  Plan plan_reduction(Call call) const {
    const Buffer input = call.send();
    const Count bytes = input.bytes();
    if (bytes == 0) return {Method::nothing};
    if (bytes <= slot_bytes) return {uses_tree_ ? Method::tree : Method::flat, piece_, bytes};
    // Splitting costs a second round, and saves each rank from reading all the others' data.
    if (size_ > 2 && bytes * size_ > largest_whole_) return plan_each(bytes, input.type->size, Method::split);
    if (piece_ < input.type->size) return {Method::messages};
    if (size_ > 2) return {Method::flat, piece_, bytes};
    const Count piece = call.operation() == TESSERA_REDUCE ? plan_one_way(bytes).piece : piece_;
    return {Method::pair, std::max(piece, input.type->size), bytes};
  }

  // Where ranks share CPUs two copies cannot overlap, and a long message may take only one.
  bool is_better_sent(Count block, Count longest_posted) const {
    return oversubscribed_ && block > longest_posted;
  }

  Plan plan_scatter(Count bytes) const {
    if (is_better_sent(bytes, buffer_bytes_)) return {Method::messages};
    if (size_ == 2) return plan_one_way(bytes);
    const Plan plan = plan_each(bytes, 1, Method::flat);
    return plan.piece < std::min(bytes, piece_)
               ? Plan{Method::deliveries, oversubscribed_ ? buffer_bytes_ : piece_, plan.largest_post}
               : plan;
  }

  Plan plan_listed(Count blocks) const {
    return {Method::listed, largest_listed_,
            std::clamp(in_whole_lines(blocks * largest_listed_), 2 * line_bytes, buffer_bytes_)};
  }

  Plan plan_scan(const Buffer& input) const {
    constexpr Count most_read_by_one = 16 * 1024;
    const Count bytes = input.bytes();
    if (bytes == 0) return {Method::nothing};
    if (!scans_in_order_ || piece_ < input.type->size) return {Method::messages};
    if (bytes * size_ <= most_read_by_one) return plan_one(bytes);
    return {Method::chain, std::max(plan_one_way(bytes).piece, input.type->size), bytes};
  }

  Plan plan_for(Call call) const {
    switch (call.operation()) {
      case TESSERA_BARRIER:
        return {uses_tree_ ? Method::tree : Method::flat};
      case TESSERA_REDUCE:
      case TESSERA_ALLREDUCE:
        return plan_reduction(call);
      case TESSERA_BCAST:
        return plan_one_way(call.receive().bytes());
      case TESSERA_ALLGATHER:
      case TESSERA_ALLGATHERV:
        return plan_one(longest_block(call));
      case TESSERA_GATHER:
        return plan_one_way((call.is_root() ? call.receive() : call.send()).bytes());
      case TESSERA_SCATTER:
        return plan_scatter((call.is_root() ? call.send() : call.receive()).bytes());
      case TESSERA_GATHERV:
      case TESSERA_NEIGHBOR_ALLGATHER:
        return plan_listed(1);
      case TESSERA_ALLTOALLV:
        // In place, all long blocks would need copies at once.
        return call.in_place() ? Plan{Method::messages} : plan_listed(size_);
      case TESSERA_SCATTERV:
      case TESSERA_NEIGHBOR_ALLTOALL:
        return plan_listed(size_);
      case TESSERA_SCAN:
      case TESSERA_EXSCAN:
        return plan_scan(call.send());
      case TESSERA_ALLTOALL:
        if (is_better_sent(call.receive().bytes(), piece_)) return {Method::messages};
        return plan_each(call.receive().bytes(), 1, Method::flat);
      default:
        return plan_each(longest_part(call) * call.send().type->size, call.send().type->size, Method::flat);
    }
  }

  static Task in_shared_memory(Turn turn, SharedSegment& segment, Call call, const Plan& plan) {
    if (plan.method == Method::tree) return reduce_up_tree(std::move(turn), segment, call);
    if (plan.method == Method::split) return reduce_split(std::move(turn), segment, call, plan.piece);
    if (plan.method == Method::deliveries) return deliver(std::move(turn), segment, call, plan.piece);
    if (plan.method == Method::pair) return reduce_in_pair(std::move(turn), segment, call, plan.piece);
    if (plan.method == Method::chain) return scan_in_chain(std::move(turn), segment, call, plan.piece);
    if (plan.method == Method::listed)
      return exchange_listed(std::move(turn), segment, call, plan.piece, plan.largest_post);
    switch (call.operation()) {
      case TESSERA_SCAN:
      case TESSERA_EXSCAN:
        return scan_whole(std::move(turn), segment, call);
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
      case TESSERA_ALLGATHERV:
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
    const Need need = call.is_persistent() ? Need::of_persistent_call : Need::of_communicator;
    if (!state.segment)
      state.segment.emplace(
          team.rank(), doorbells_, buffer_bytes_,
          call.is_persistent() ? std::min(buffer_count_, usual_buffer_count) : buffer_count_);
    SharedSegment& segment = *state.segment;
    if (!std::exchange(state.slots.tried, true)) co_await segment.share_slots(team, need);
    if (segment.has_slots() && needs_buffers(plan) && !std::exchange(state.buffers.tried, true))
      co_await segment.share_buffers(team, need);
    Subtask algorithm;
    const auto start_algorithm = [&](tessera_coll_task** task) {
      return has_memory(state, plan) ? start_in_shared_memory(std::move(turn), state, call, plan, task)
                                     : start_with_messages(call, task);
    };
    algorithm.start(start_algorithm);
    co_await end_of(algorithm);
  }

  Rank size_;
  bool oversubscribed_;
  bool uses_tree_;
  Count warm_up_;
  Count piece_;
  Count largest_listed_;
  Count largest_whole_;
  Count buffer_bytes_;
  Count buffer_count_;
  bool scans_in_order_;  // From left to right. Large teams double instead, by messages.
  Tuner tuner_;
  std::vector<tessera_doorbell*> doorbells_;
};

constexpr tessera_coll table = coll_table<Module>(TESSERA_COLL_CONCURRENT);

}  // namespace
}  // namespace tessera::bcol_sm

TESSERA_COMPONENT(.framework = "bcol", .interface_version = TESSERA_BCOL_VERSION, .name = "sm",
                  .description = "Collectives among ranks that share memory", .priority = 60,
                  .interface = &tessera::bcol_sm::table)
