// Carries out a team's collectives with the algorithms that a Chooser picks. It sends on channel 0 alone.
#pragma once

#include <tessera/algorithms/allreduce.hpp>
#include <tessera/algorithms/alltoall.hpp>
#include <tessera/algorithms/barrier.hpp>
#include <tessera/algorithms/chooser.hpp>
#include <tessera/algorithms/gather.hpp>
#include <tessera/algorithms/scan.hpp>

namespace tessera::plugin {

class Tuner {
 public:
  static constexpr std::uint32_t operations =
      every_operation & ~operation_set({TESSERA_NEIGHBOR_ALLGATHER, TESSERA_NEIGHBOR_ALLTOALL});

  explicit Tuner(const tessera_team& team) : Tuner{team, must_be_reproducible(team)} {}

  Tuner(const tessera_team& team, bool reproducible) : chooser_{team, reproducible} {}

  // A component with algorithms of its own must leave a call to `start` if the user has a rule for it.
  bool is_users_choice(Call call) const { return chooser_.is_users_choice(call); }

  // A module's `start`. It declines nothing but scans that must be reproducible.
  int start(Call call, tessera_coll_task** task) const {
    if (chooser_.ranks() == 1) {
      keep_own_data(call);
      return MPI_SUCCESS;
    }
    if (moves_nothing(call)) return MPI_SUCCESS;
    return Execution::launch(task_for(call), task);
  }

  Task barrier(Team team) const {
    using enum rules::Barrier;
    const rules::Barrier algorithm = chooser_.choose(rules::barrier, {TESSERA_BARRIER});
    if (algorithm == knomial) return knomial_barrier(team, radix());
    return dissemination_barrier(team, algorithm == direct ? chooser_.ranks() : 2);
  }

  Task broadcast(Team team, Buffer buffer, Rank root) const {
    using enum rules::Broadcast;
    switch (chooser_.choose(rules::broadcast, {TESSERA_BCAST, buffer.bytes()})) {
      case linear:
        return knomial_broadcast(team, buffer, root, flat_radix(team));
      case binomial:
        return knomial_broadcast(team, buffer, root, 2);
      case chain:
        return pipelined_broadcast(team, buffer, root, 1, segment_bytes());
      case binary_tree:
        return pipelined_broadcast(team, buffer, root, 2, segment_bytes());
      case scatter_allgather:
        return scatter_allgather_broadcast(team, buffer, root, Regathering::bruck);
      case scatter_ring:
        return scatter_allgather_broadcast(team, buffer, root, Regathering::ring);
      default:
        return knomial_broadcast(team, buffer, root, radix());
    }
  }

  Task reduce(Team team, Operator op, Buffer input, Buffer result, Rank root) const {
    using enum rules::Reduce;
    switch (chooser_.choose(rules::reduce, {TESSERA_REDUCE, input.bytes(), op})) {
      case linear:
        return knomial_reduce(team, op, input, result, root, flat_radix(team));
      case binomial:
        return knomial_reduce(team, op, input, result, root, 2);
      case pipeline:
        return pipelined_reduce(team, op, input, result, root, segment_bytes());
      case rabenseifner:
        return rabenseifner_reduce(team, op, input, result, root);
      default:
        return knomial_reduce(team, op, input, result, root, radix());
    }
  }

  Task allreduce(Team team, Operator op, Buffer input, Buffer result) const {
    using enum rules::Allreduce;
    const Count segment = segment_bytes() * chooser_.ranks();
    switch (chooser_.choose(rules::allreduce, {TESSERA_ALLREDUCE, input.bytes(), op})) {
      case recursive_doubling:
        return recursive_doubling_allreduce(team, op, input, result);
      case rabenseifner:
        return segmented_allreduce(rabenseifner_allreduce, team, op, input, result, segment);
      case ring:
        return segmented_allreduce(ring_allreduce, team, op, input, result, segment);
      case direct:
        return direct_allreduce(team, op, input, result);
      case split:
        return segmented_allreduce(split_allreduce, team, op, input, result, segment);
      default:
        return knomial_allreduce(team, op, input, result, radix());
    }
  }

 private:
  static constexpr Rank alltoall_window = 16;
  static constexpr Count in_place_window_bytes = rules::mib;

  Rank radix() const { return chooser_.is_oversubscribed() ? 16 : 4; }
  // Ranks that share CPUs use segments that are sent eagerly. A network needs larger ones to hide its
  // latency.
  Count segment_bytes() const { return chooser_.is_oversubscribed() ? 64 * rules::kib : 256 * rules::kib; }

  static bool moves_nothing(Call call) {
    constexpr std::uint32_t unknown_sizes = operation_set(
        {TESSERA_BARRIER, TESSERA_GATHERV, TESSERA_SCATTERV, TESSERA_ALLGATHERV, TESSERA_ALLTOALLV});
    if ((unknown_sizes >> call.operation() & 1U) != 0) return false;
    const bool has_root = call.operation() == TESSERA_GATHER || call.operation() == TESSERA_SCATTER;
    return (has_root ? CallTraits::of(call).bytes : call.send().bytes()) == 0;
  }

  static void keep_own_data(Call call) {
    constexpr std::uint32_t no_result = operation_set({TESSERA_BARRIER, TESSERA_BCAST, TESSERA_EXSCAN});
    if ((no_result >> call.operation() & 1U) == 0) copy(call.send_block(0), call.receive_block(0));
  }

  Task task_for(Call call) const {
    const Team team = call.team();
    switch (call.operation()) {
      case TESSERA_BARRIER:
        return barrier(team);
      case TESSERA_BCAST:
        return broadcast(team, call.receive(), call.root());
      case TESSERA_GATHER:
      case TESSERA_GATHERV:
        if (takes_tree(call))
          return binomial_gather(team, call.send(), Parts::like(call.receive()), call.root());
        return linear_gather(team, call.send(), Blocks::received_by(call), call.root());
      case TESSERA_SCATTER:
      case TESSERA_SCATTERV:
        if (takes_tree(call))
          return binomial_scatter(team, Parts::like(call.send()), call.receive(), call.root());
        return linear_scatter(team, Blocks::sent_by(call), call.receive(), call.root());
      case TESSERA_ALLGATHER:
      case TESSERA_ALLGATHERV:
        return allgather(call);
      case TESSERA_ALLTOALL:
      case TESSERA_ALLTOALLV:
        return alltoall(call);
      case TESSERA_REDUCE:
        return reduce(team, call.op(), call.send(), call.receive(), call.root());
      case TESSERA_ALLREDUCE:
        return allreduce(team, call.op(), call.send(), call.receive());
      case TESSERA_REDUCE_SCATTER_BLOCK:
      case TESSERA_REDUCE_SCATTER:
        return reduce_scatter(call, chooser_.choose(rules::reduce_scatter, CallTraits::of(call)), radix());
      case TESSERA_SCAN:
      case TESSERA_EXSCAN:
        return chooser_.is_reproducible() ? Task{} : scan(call);
      default:
        return {};
    }
  }

  // For gathers and scatters.
  bool takes_tree(Call call) const {
    if (call.operation() == TESSERA_GATHER || call.operation() == TESSERA_SCATTER)
      return chooser_.choose(rules::rooted, CallTraits::of(call)) == rules::Rooted::binomial;
    note_algorithm(call.operation(), 0, "linear");
    return false;
  }

  static Task scan(Call call) {
    note_algorithm(call.operation(), 0, "recursive_doubling");
    if (call.operation() == TESSERA_SCAN)
      return recursive_doubling_scan(call.team(), call.op(), call.send(), call.receive());
    return recursive_doubling_exclusive_scan(call.team(), call.op(), call.send(), call.receive());
  }

  Task allgather(Call call) const {
    using enum rules::Allgather;
    const bool equal = call.operation() == TESSERA_ALLGATHER;
    const Blocks all = Blocks::received_by(call);
    switch (chooser_.choose(rules::allgather, CallTraits::of(call))) {
      case direct:
        return direct_allgather(call.team(), call.send(), all);
      case recursive_doubling:
        if (!equal) return packed_allgather(call.team(), call.send(), all, Doubling::recursive);
        return recursive_doubling_allgather(call.team(), call.send(), Parts::like(call.receive()));
      case bruck:
        if (!equal) return packed_allgather(call.team(), call.send(), all, Doubling::bruck);
        return bruck_allgather(call.team(), call.send(), Parts::like(call.receive()));
      default:
        return ring_allgather(call.team(), call.send(), all);
    }
  }

  Task alltoall(Call call) const {
    using enum rules::Alltoall;
    const rules::Alltoall algorithm = chooser_.choose(rules::alltoall, CallTraits::of(call));
    if (algorithm == bruck)
      return bruck_alltoall(call.team(), Parts::like(call.send()), Parts::like(call.receive()));
    const Blocks incoming = Blocks::received_by(call);
    if (call.in_place())
      return swapping_alltoall(call.team(), incoming, algorithm == pairwise ? 0 : in_place_window_bytes);
    if (algorithm == pairwise) return pairwise_alltoall(call.team(), Blocks::sent_by(call), incoming);
    return linear_alltoall(call.team(), Blocks::sent_by(call), incoming,
                           chooser_.is_oversubscribed() ? chooser_.ranks() : alltoall_window);
  }

  static Task reduce_scatter(Call call, rules::ReduceScatter algorithm, Rank radix) {
    const Team team = call.team();
    std::vector<Count> starts;
    if (call.operation() == TESSERA_REDUCE_SCATTER) {
      starts.resize(static_cast<std::size_t>(team.size()) + 1);
      for (Rank rank = 0; rank < team.size(); ++rank)
        starts[rank + 1] = starts[rank] + call.input_part(rank).count;
    }
    const Parts input = starts.empty() ? Parts::of(call.send(), team.size()) : Parts::at(call.send(), starts);

    // In place, the result belongs where other ranks' parts still wait to be read.
    const bool in_the_way =
        call.receive().base == call.send().base && input[team.rank()].base != call.send().base;
    const Scratch staging{in_the_way ? call.receive().count : 0, call.send().type};
    const Buffer result = in_the_way ? Buffer{staging} : call.receive();
    co_await reduce_scatter_by(algorithm, team, call.op(), input, result, radix);
    copy(result, call.receive());
  }

  static Task reduce_scatter_by(rules::ReduceScatter algorithm, Team team, Operator op, Parts input,
                                Buffer result, Rank radix) {
    using enum rules::ReduceScatter;
    switch (algorithm) {
      case recursive_halving:
        return recursive_halving_reduce_scatter(team, op, input, result);
      case ring:
        return ring_reduce_scatter(team, op, input, result);
      case pairwise:
        return pairwise_reduce_scatter(team, op, input, result);
      case knomial:
        return knomial_reduce_scatter(team, op, input, result, radix);
      default:
        return direct_reduce_scatter(team, op, input, result);
    }
  }

  Chooser chooser_;
};

}  // namespace tessera::plugin
