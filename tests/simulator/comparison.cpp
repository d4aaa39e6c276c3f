#include "tests/simulator/comparison.hpp"

#include <fmt/core.h>

#include <bit>
#include <numeric>
#include <stdexcept>
#include <tessera/coll.hpp>

#include "engine/objects/op/services.hpp"

namespace tessera::simulator {
namespace {

using Calls = std::vector<tessera_coll_call*>;

Calls calls_of(std::deque<Workload>& workloads) {
  Calls all;
  for (Workload& workload : workloads)
    for (tessera_coll_call* call : workload.calls()) all.push_back(call);
  return all;
}

std::vector<std::byte> packed(const tessera_buffer& buffer) {
  std::vector<std::byte> bytes(buffer.count * buffer.type->size);
  data_services().pack(&buffer, 0, std::ssize(bytes), bytes.data());
  return bytes;
}

void assign(const tessera_buffer& from, const tessera_buffer& to) { data_services().copy(&from, &to); }

// `remote` has the other group's calls, and `spare` a copy of them to calculate in.
void give_result(plugin::Call call, const Calls& remote, const Calls& spare) {
  const tessera_coll_operation operation = call.operation();
  if (operation == TESSERA_BCAST || operation == TESSERA_SCATTER || operation == TESSERA_SCATTERV) {
    if (call.root() < 0) return;
    assign(plugin::Call{*remote[call.root()]}.send_block(operation == TESSERA_BCAST ? 0 : call.team().rank()),
           call.receive());
    return;
  }
  const bool rooted =
      operation == TESSERA_GATHER || operation == TESSERA_GATHERV || operation == TESSERA_REDUCE;
  if (operation == TESSERA_BARRIER || (rooted && call.root() != MPI_ROOT)) return;
  if (call.op() == nullptr) {
    const bool personal = operation == TESSERA_ALLTOALL || operation == TESSERA_ALLTOALLV;
    for (int rank = 0; rank < std::ssize(remote); ++rank)
      assign(plugin::Call{*remote[rank]}.send_block(personal ? call.team().rank() : 0),
             call.receive_block(rank));
    return;
  }
  const plugin::Buffer sum = spare.front()->send;
  assign(remote.front()->send, sum);
  for (int rank = 1; rank < std::ssize(remote); ++rank)
    data_services().reduce(call.op(), sum.base, remote[rank]->send.base, sum.base, sum.count, sum.type);
  Count first = 0;
  if (operation == TESSERA_REDUCE_SCATTER_BLOCK || operation == TESSERA_REDUCE_SCATTER)
    for (int rank = 0; rank < call.team().rank(); ++rank) first += call.input_part(rank).count;
  assign(sum.items(first, call.receive().count), call.receive());
}

Calls remote_calls(const Calls& all, const tessera_coll_call& own) {
  Calls remote = all;
  const std::vector<int>* own_group = Communicator::from(own.team.communicator).group;
  std::erase_if(remote, [&](const tessera_coll_call* call) {
    return Communicator::from(call->team.communicator).group == own_group;
  });
  return remote;
}

}  // namespace

Comparison::Comparison(int ranks, std::vector<Case> cases) : cases_{std::move(cases)} {
  Job job{Placement::on_one_host(ranks), {}, cases_.front().seed};
  const Views world = job.world();
  for (const Case& description : cases_) expected_.emplace_back(world, description);
  job.run(calls_of(expected_));
}

std::string Comparison::faults_of(const Placement& placement, const Settings& settings, std::uint64_t seed,
                                  Pace pace) const {
  Job job{placement, settings, seed};
  return faults_on(job, {job.world()}, pace);
}

std::string Comparison::faults_on(Job& job, const std::vector<Views>& communicators, Pace pace) const {
  std::deque<Workload> workloads;
  for (const Case& description : cases_)
    workloads.emplace_back(communicators[workloads.size() % communicators.size()], description);
  const auto fault = [&](std::string_view what, std::string_view where) {
    return fmt::format("on {} ranks, {} in {}", communicators.front().size(), what, where);
  };
  try {
    job.run(calls_of(workloads), pace);
  } catch (const std::runtime_error& error) {
    return fault(error.what(), fmt::format("{} calls from {}", cases_.size(), cases_.front().describe()));
  }
  for (std::size_t index = 0; index < cases_.size(); ++index)
    if (const std::string difference = workloads[index].first_difference(expected_[index]);
        !difference.empty())
      return fault(difference, cases_[index].describe());
  return {};
}

std::string faults_between_groups(int first_size, int second_size, const Case& description,
                                  const Settings& settings) {
  Job job{Placement::on_one_host(first_size + second_size), settings, description.seed};
  std::vector<int> first(first_size);
  std::vector<int> second(second_size);
  std::iota(first.begin(), first.end(), 0);
  std::iota(second.rbegin(), second.rend(), first_size);
  const Views views = job.intercommunicator_of(first, second);

  Workload expected{views, description};
  Workload spare{views, description};
  for (const tessera_coll_call* call : expected.calls())
    give_result(*call, remote_calls(expected.calls(), *call), remote_calls(spare.calls(), *call));
  Workload actual{views, description};
  job.run(actual.calls());
  return actual.first_difference(expected);
}

std::string disagreements(const Placement& placement, const Settings& settings, const Case& description) {
  std::vector<std::byte> first_result;
  for (const std::uint64_t seed : {description.seed, description.seed + 1}) {
    Job job{placement, settings, seed};
    Workload workload{job.world(), description};
    job.run(workload.calls());
    if (first_result.empty()) first_result = packed(workload.calls().front()->receive);
    for (const tessera_coll_call* call : workload.calls())
      if (packed(call->receive) != first_result)
        return fmt::format("rank {} of {} has other bits with seed {}", call->team.rank, placement.size(),
                           seed);
  }
  return {};
}

bool barrier_leaks(Job& job, const Views& views, int absentee) {
  Workload barrier{views, {.operation = TESSERA_BARRIER}};
  Calls present = barrier.calls();
  tessera_coll_call* late = present[absentee];
  std::erase(present, late);
  job.run_until_stuck(present, Pace::blocking);
  // On an intercommunicator, only the other group has to wait.
  const Calls must_wait = late->team.communicator->remote_size != 0 ? remote_calls(present, *late) : present;
  bool leaks = false;
  for (const tessera_coll_call* call : must_wait)
    leaks = leaks || !job.is_waiting(Communicator::from(call->team.communicator).process());
  job.run({late});
  return leaks;
}

Traffic traffic_of(Job& job, const Views& views, const Case& description) {
  Workload workload{views, description};
  return job.run(workload.calls());
}

Traffic traffic_of(const Placement& placement, const Settings& settings, const Case& description) {
  Job job{placement, settings, description.seed};
  return traffic_of(job, job.world(), description);
}

Traffic steady_traffic(Job& job, const Views& views, const Case& description) {
  traffic_of(job, views, description);
  return traffic_of(job, views, description);
}

int log2_of(int number) { return static_cast<int>(std::bit_width(static_cast<unsigned>(number - 1))); }

}  // namespace tessera::simulator
