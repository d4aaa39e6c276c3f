// Carries out a team's collectives with the algorithms that rules.hpp chooses. It sends on channel 0 alone.
#pragma once

#include <tessera/algorithms/allreduce.hpp>
#include <tessera/algorithms/alltoall.hpp>
#include <tessera/algorithms/barrier.hpp>
#include <tessera/algorithms/gather.hpp>
#include <tessera/algorithms/rules.hpp>
#include <tessera/algorithms/scan.hpp>

namespace tessera::plugin {

// Its choices rest only on what is equal on all ranks. A `forced` algorithm overrides the table, unless it is
// `automatic` or would be wrong for the call.
class Tuner {
 public:
  static constexpr std::uint32_t operations =
      every_operation & ~operation_set({TESSERA_NEIGHBOR_ALLGATHER, TESSERA_NEIGHBOR_ALLTOALL});

  explicit Tuner(const tessera_team& team) : Tuner{team, must_be_reproducible(team)} {}

  Tuner(const tessera_team& team, bool reproducible)
      : ranks_{team.size},
        oversubscribed_{is_one_job_on_one_host(Team{team, 0}) && services().job->crowded() != 0},
        reproducible_{reproducible} {}

  // A module's `start`. It declines nothing but scans that must be reproducible. `forced` is a value of the
  // operation's enumeration in rules.hpp.
  int start(Call call, tessera_coll_task** task, int forced = 0) const {
    if (ranks_ == 1) {
      keep_own_data(call);
      return MPI_SUCCESS;
    }
    if (moves_nothing(call)) return MPI_SUCCESS;
    return Execution::launch(task_for(call, forced), task);
  }

  Task barrier(Team team, rules::Barrier forced = {}) const {
    using enum rules::Barrier;
    const rules::Barrier algorithm = choose(rules::barrier, 0, forced);
    if (algorithm == knomial) return knomial_barrier(team, radix());
    return dissemination_barrier(team, algorithm == direct ? ranks_ : 2);
  }

  Task broadcast(Team team, Buffer buffer, Rank root, rules::Broadcast forced = {}) const {
    using enum rules::Broadcast;
    switch (choose(rules::broadcast, buffer.bytes(), forced)) {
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

  Task reduce(Team team, Operator op, Buffer input, Buffer result, Rank root,
              rules::Reduce forced = {}) const {
    using enum rules::Reduce;
    const auto is_right = [&](rules::Reduce algorithm) { return algorithm != rabenseifner || may_fold(); };
    switch (choose(rules::reduce, input.bytes(), forced, is_right)) {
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

  Task allreduce(Team team, Operator op, Buffer input, Buffer result, rules::Allreduce forced = {}) const {
    using enum rules::Allreduce;
    const auto is_right = [&](rules::Allreduce algorithm) {
      if (algorithm == recursive_doubling || algorithm == rabenseifner) return may_fold();
      return algorithm != ring || may_reorder(op);
    };
    const Count segment = segment_bytes() * ranks_;
    switch (choose(rules::allreduce, input.bytes(), forced, is_right)) {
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

  // Processes of different jobs may disagree on whether their host is oversubscribed.
  static bool is_one_job_on_one_host(const Team& team) {
    tessera_locality own;
    services().job->locate(services().job->self(), &own);
    for (Rank rank = 0; rank < team.size(); ++rank) {
      const tessera_process process =
          services().message->process(team.raw().communicator, team.in_communicator(rank));
      if (TESSERA_IS_OF_OTHER_JOB(process)) return false;
      tessera_locality other;
      services().job->locate(process, &other);
      if (other.host != own.host) return false;
    }
    return true;
  }

  Rank radix() const { return oversubscribed_ ? 16 : 4; }
  // Ranks that share CPUs use segments that are sent eagerly. A network needs larger ones to hide its
  // latency.
  Count segment_bytes() const { return oversubscribed_ ? 64 * rules::kib : 256 * rules::kib; }

  bool may_reorder(Operator op) const { return op->commutative != 0 && !reproducible_; }
  // A Fold keeps rank order, but tree order only for some sizes.
  bool may_fold() const { return !reproducible_ || is_power_of_two(ranks_) || ranks_ == 3; }

  template <class Algorithm, std::size_t rows, class IsRight>
  Algorithm choose(const rules::Rule<Algorithm> (&table)[rows], Count bytes, Algorithm forced,
                   IsRight is_right) const {
    if (forced != Algorithm::automatic && is_right(forced)) return forced;
    for (const rules::Rule<Algorithm>& rule : table) {
      const bool covers = (rule.setting == rules::anywhere || oversubscribed_) && ranks_ <= rule.most_ranks &&
                          bytes <= rule.most_bytes;
      if (covers && is_right(rule.algorithm)) return rule.algorithm;
    }
    return table[rows - 1].algorithm;
  }

  template <class Algorithm, std::size_t rows>
  Algorithm choose(const rules::Rule<Algorithm> (&table)[rows], Count bytes, Algorithm forced) const {
    return choose(table, bytes, forced, [](Algorithm) { return true; });
  }

  // The bytes of one rank's block, as this rank has them, in an operation whose blocks are equal.
  static Count block_bytes(Call call) {
    const tessera_coll_operation operation = call.operation();
    if (operation == TESSERA_GATHER) return (call.is_root() ? call.receive() : call.send()).bytes();
    if (operation == TESSERA_SCATTER) return (call.is_root() ? call.send() : call.receive()).bytes();
    return call.send().bytes();
  }

  static bool moves_nothing(Call call) {
    constexpr std::uint32_t unknown_sizes = operation_set(
        {TESSERA_BARRIER, TESSERA_GATHERV, TESSERA_SCATTERV, TESSERA_ALLGATHERV, TESSERA_ALLTOALLV});
    return (unknown_sizes >> call.operation() & 1U) == 0 && block_bytes(call) == 0;
  }

  static void keep_own_data(Call call) {
    constexpr std::uint32_t no_result = operation_set({TESSERA_BARRIER, TESSERA_BCAST, TESSERA_EXSCAN});
    if ((no_result >> call.operation() & 1U) == 0) copy(call.send_block(0), call.receive_block(0));
  }

  Task task_for(Call call, int forced) const {
    const Team team = call.team();
    switch (call.operation()) {
      case TESSERA_BARRIER:
        return barrier(team, rules::Barrier{forced});
      case TESSERA_BCAST:
        return broadcast(team, call.receive(), call.root(), rules::Broadcast{forced});
      case TESSERA_GATHER:
        if (choose(rules::rooted, block_bytes(call), rules::Rooted{forced}) == rules::Rooted::binomial)
          return binomial_gather(team, call.send(), Parts::like(call.receive()), call.root());
        [[fallthrough]];
      case TESSERA_GATHERV:
        return linear_gather(team, call.send(), Blocks::received_by(call), call.root());
      case TESSERA_SCATTER:
        if (choose(rules::rooted, block_bytes(call), rules::Rooted{forced}) == rules::Rooted::binomial)
          return binomial_scatter(team, Parts::like(call.send()), call.receive(), call.root());
        [[fallthrough]];
      case TESSERA_SCATTERV:
        return linear_scatter(team, Blocks::sent_by(call), call.receive(), call.root());
      case TESSERA_ALLGATHER:
      case TESSERA_ALLGATHERV:
        return allgather(call, rules::Allgather{forced});
      case TESSERA_ALLTOALL:
      case TESSERA_ALLTOALLV:
        return alltoall(call, rules::Alltoall{forced});
      case TESSERA_REDUCE:
        return reduce(team, call.op(), call.send(), call.receive(), call.root(), rules::Reduce{forced});
      case TESSERA_ALLREDUCE:
        return allreduce(team, call.op(), call.send(), call.receive(), rules::Allreduce{forced});
      case TESSERA_REDUCE_SCATTER_BLOCK:
      case TESSERA_REDUCE_SCATTER:
        return reduce_scatter(call, reduce_scatter_algorithm(call, rules::ReduceScatter{forced}), radix());
      case TESSERA_SCAN:
        return reproducible_ ? Task{} : recursive_doubling_scan(team, call.op(), call.send(), call.receive());
      case TESSERA_EXSCAN:
        return reproducible_
                   ? Task{}
                   : recursive_doubling_exclusive_scan(team, call.op(), call.send(), call.receive());
      default:
        return {};
    }
  }

  Task allgather(Call call, rules::Allgather forced) const {
    using enum rules::Allgather;
    const bool equal = call.operation() == TESSERA_ALLGATHER;
    const Blocks all = Blocks::received_by(call);
    const auto is_right = [&](rules::Allgather algorithm) {
      return algorithm != recursive_doubling || is_power_of_two(ranks_);
    };
    const Count bytes = equal ? call.receive().bytes() : all.bytes_of_first(ranks_) / ranks_;
    switch (choose(rules::allgather, bytes, forced, is_right)) {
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

  Task alltoall(Call call, rules::Alltoall forced) const {
    using enum rules::Alltoall;
    const bool equal = call.operation() == TESSERA_ALLTOALL;
    const auto is_right = [&](rules::Alltoall algorithm) { return algorithm != bruck || equal; };
    const rules::Alltoall algorithm =
        choose(rules::alltoall, equal ? call.receive().bytes() : rules::any, forced, is_right);
    if (algorithm == bruck)
      return bruck_alltoall(call.team(), Parts::like(call.send()), Parts::like(call.receive()));
    const Blocks incoming = Blocks::received_by(call);
    if (call.in_place())
      return swapping_alltoall(call.team(), incoming, algorithm == pairwise ? 0 : in_place_window_bytes);
    if (algorithm == pairwise) return pairwise_alltoall(call.team(), Blocks::sent_by(call), incoming);
    return linear_alltoall(call.team(), Blocks::sent_by(call), incoming,
                           oversubscribed_ ? ranks_ : alltoall_window);
  }

  rules::ReduceScatter reduce_scatter_algorithm(Call call, rules::ReduceScatter forced) const {
    using enum rules::ReduceScatter;
    const auto is_right = [&](rules::ReduceScatter algorithm) {
      return algorithm == direct || algorithm == knomial || may_reorder(call.op());
    };
    return choose(rules::reduce_scatter, call.send().bytes() / ranks_, forced, is_right);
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

  Rank ranks_;
  bool oversubscribed_;
  bool reproducible_;
};

}  // namespace tessera::plugin
