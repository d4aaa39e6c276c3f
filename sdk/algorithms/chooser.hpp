// Chooses a team's algorithms: by the user's rules, and otherwise by the tables of rules.hpp. Every input is
// equal on all ranks.
#pragma once

#include <set>
#include <tessera/algorithms/blocks.hpp>
#include <tessera/algorithms/explain.hpp>
#include <tessera/algorithms/rules.hpp>
#include <tessera/algorithms/shapes.hpp>
#include <tessera/coll.hpp>

namespace tessera::plugin {

// What a choice for one call rests on. The tables say which bytes count.
struct CallTraits {
  tessera_coll_operation operation;
  Count bytes = rules::any;
  const tessera_operator* op = nullptr;

  static CallTraits of(Call call) { return {call.operation(), deciding_bytes(call), call.op()}; }

 private:
  static Count deciding_bytes(Call call) {
    const Rank ranks = call.team().size();
    switch (call.operation()) {
      case TESSERA_GATHER:
        return (call.is_root() ? call.receive() : call.send()).bytes();
      case TESSERA_SCATTER:
        return (call.is_root() ? call.send() : call.receive()).bytes();
      case TESSERA_BCAST:
      case TESSERA_ALLGATHER:
      case TESSERA_ALLTOALL:
        return call.receive().bytes();
      case TESSERA_ALLGATHERV:
        return Blocks::received_by(call).bytes_of_first(ranks) / ranks;
      case TESSERA_REDUCE:
      case TESSERA_ALLREDUCE:
        return call.send().bytes();
      case TESSERA_REDUCE_SCATTER_BLOCK:
      case TESSERA_REDUCE_SCATTER:
        return call.send().bytes() / ranks;
      default:
        return rules::any;
    }
  }
};

class Chooser {
 public:
  Chooser(const tessera_team& team, bool reproducible)
      : ranks_{team.size},
        oversubscribed_{services().job->crowded() != 0 && is_one_job_on_one_host(Team{team, 0})},
        reproducible_{reproducible},
        users_rules_{users_rules_for(Team{team, 0})} {}

  static bool user_has_rules(const tessera_team& team) {
    return services().coll->rule(team.communicator, 0) != nullptr;
  }

  Rank ranks() const { return ranks_; }
  bool is_oversubscribed() const { return oversubscribed_; }
  bool is_reproducible() const { return reproducible_; }

  // Whether the user has chosen an algorithm for the call, and one that is right for it.
  bool is_users_choice(Call call) const {
    return !users_rules_.empty() && users_choice(CallTraits::of(call)) != 0;
  }

  template <class Algorithm, std::size_t rows>
  Algorithm choose(const rules::Rule<Algorithm> (&table)[rows], CallTraits call) const {
    int algorithm = users_rules_.empty() ? 0 : users_choice(call);
    if (algorithm == 0) algorithm = static_cast<int>(look_up(table, call));
    note_algorithm(call.operation, algorithm);
    return Algorithm{algorithm};
  }

 private:
  struct UsersRule {
    tessera_coll_operation operation;
    tessera_coll_range bytes;
    int algorithm;
  };

  static bool contains(tessera_coll_range range, std::int64_t number) {
    return range.least <= number && number <= range.most;
  }

  // Processes of different jobs may disagree on whether their host is oversubscribed.
  static bool is_one_job_on_one_host(const Team& team) {
    for (Rank rank = 0; rank < team.size(); ++rank)
      if (TESSERA_IS_OF_OTHER_JOB(team.process(rank)) || team.host(rank) != team.host(0)) return false;
    return true;
  }

  static std::int64_t count_hosts(const Team& team) {
    std::set<std::int64_t> hosts;
    for (Rank rank = 0; rank < team.size(); ++rank) hosts.insert(team.host(rank));
    return std::ssize(hosts);
  }

  // The user's rules that cover the team, strongest first.
  static std::vector<UsersRule> users_rules_for(const Team& team) {
    std::vector<UsersRule> found;
    std::optional<std::int64_t> hosts;
    for (int index = 0; const auto* rule = services().coll->rule(team.raw().communicator, index); ++index) {
      if (!contains(rule->ranks, team.size())) continue;
      const bool covers_any_hosts = contains(rule->hosts, 1) && contains(rule->hosts, team.size());
      if (!covers_any_hosts && !hosts) hosts = count_hosts(team);
      if (covers_any_hosts || contains(rule->hosts, *hosts))
        found.push_back(
            {rule->operation, rule->bytes, algorithm_number(rule->operation, rule->algorithm).value_or(0)});
    }
    return found;
  }

  [[gnu::noinline]] int users_choice(CallTraits call) const {
    for (const UsersRule& rule : users_rules_)
      if (rule.operation == call.operation && contains(rule.bytes, call.bytes) &&
          is_right(rule.algorithm, call))
        return rule.algorithm;
    return 0;
  }

  template <class Algorithm, std::size_t rows>
  Algorithm look_up(const rules::Rule<Algorithm> (&table)[rows], CallTraits call) const {
    for (const rules::Rule<Algorithm>& rule : table) {
      const bool covers = (rule.setting == rules::anywhere || oversubscribed_) && ranks_ <= rule.most_ranks &&
                          call.bytes <= rule.most_bytes;
      if (covers && is_right(static_cast<int>(rule.algorithm), call)) return rule.algorithm;
    }
    return table[rows - 1].algorithm;
  }

  bool is_right(int number, CallTraits call) const {
    const auto is = [number](auto algorithm) { return number == static_cast<int>(algorithm); };
    switch (call.operation) {
      case TESSERA_ALLGATHER:
      case TESSERA_ALLGATHERV:
        return !is(rules::Allgather::recursive_doubling) || is_power_of_two(ranks_);
      case TESSERA_ALLTOALLV:
        return !is(rules::Alltoall::bruck);
      case TESSERA_REDUCE:
        return !is(rules::Reduce::rabenseifner) || may_fold();
      case TESSERA_ALLREDUCE:
        if (is(rules::Allreduce::recursive_doubling) || is(rules::Allreduce::rabenseifner)) return may_fold();
        return !is(rules::Allreduce::ring) || may_reorder(call.op);
      case TESSERA_REDUCE_SCATTER_BLOCK:
      case TESSERA_REDUCE_SCATTER:
        return is(rules::ReduceScatter::automatic) || is(rules::ReduceScatter::direct) ||
               is(rules::ReduceScatter::knomial) || may_reorder(call.op);
      default:
        return true;
    }
  }

  bool may_reorder(const tessera_operator* op) const { return op->commutative != 0 && !reproducible_; }
  // A Fold keeps rank order, but tree order only for some sizes.
  bool may_fold() const { return !reproducible_ || is_power_of_two(ranks_) || ranks_ == 3; }

  Rank ranks_;
  bool oversubscribed_;
  bool reproducible_;
  std::vector<UsersRule> users_rules_;
};

}  // namespace tessera::plugin
