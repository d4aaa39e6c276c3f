#include "engine/check/one_sided.hpp"

#include <algorithm>
#include <tessera/serialise.hpp>
#include <unordered_map>

#include "core/base/immortal.hpp"
#include "engine/check/access_log.hpp"
#include "engine/check/handles.hpp"
#include "engine/check/open_calls.hpp"
#include "engine/collective/bootstrap.hpp"
#include "engine/messaging/worker.hpp"

namespace tessera::check {
namespace {

using Kind = WindowAccess::Kind;

// These keep the cost of a call bounded. What lies beyond them is not checked.
constexpr std::size_t most_accesses = 256;
constexpr std::size_t most_runs_per_access = 16;

struct WindowState {
  std::vector<std::pair<Rank, std::unique_ptr<Use>>> uses{};  // Of origin buffers, with their targets.
  std::vector<WindowAccess> unfinished{};                     // This rank's, which may race with its next.
  // The accesses since the last fence, or the window's creation, that no call can have ordered with those of
  // other ranks.
  std::vector<WindowAccess> unordered{};
  std::uint64_t calls_at_start = 0;  // What `synchronising_calls` was then.
  int assertions = 0;                // Of the last fence.
  const Caller* fencer = nullptr;
  std::uint64_t fences = 0;
};

WindowState& state_of(const rma::Window& window) {
  static Immortal<std::unordered_map<const rma::Window*, WindowState>> states;
  return (*states)[&window];
}

// What each rank sends to rank 0 at a fence.
struct Summary {
  int rank;
  int assertions;
  std::string caller;
  std::string asserted_no_put;  // The fence that opened the epoch, if it had MPI_MODE_NOPUT.
  std::vector<WindowAccess> accesses;
};

void compare_types(const Buffer& source, const Buffer& destination, const rma::Destination& target) {
  if (source.bytes() > destination.bytes()) return;  // The call fails by itself.
  if (source.type == destination.type) return;
  const auto given = signature_of(*source.type, source.bytes());
  const auto expected = signature_of(*destination.type, source.bytes());
  if (!given || !expected || given == expected) return;
  const std::string& caller = open_call().caller->describe();
  report(
      "types " + caller,
      fmt::format("the types of origin and target differ\n  rank {} moves {} into {} by {}",
                  target.window.communicator().rank, contents_of(source), contents_of(destination), caller));
}

// `runs` has offsets for addresses.
void add_access(rma::Window& window, Kind kind, Rank target, const Buffer& runs, bool is_unordered) {
  WindowState& state = state_of(window);
  std::vector<WindowAccess> added;
  if (state.unfinished.size() >= most_accesses || runs.bytes() == 0) return;
  for_each_run(runs, 0, runs.bytes(), [&](const std::byte* run, Count length) {
    const auto begin = reinterpret_cast<Count>(run);
    if (added.size() < most_runs_per_access)
      added.push_back(
          {kind, window.communicator().rank, target, begin, begin + length, open_call().caller->describe()});
  });
  for (const WindowAccess& access : added)
    for (const WindowAccess& earlier : state.unfinished)
      if (races(earlier, access)) report_race(earlier, access);
  state.unfinished.insert(state.unfinished.end(), added.begin(), added.end());
  if (is_unordered && state.unordered.size() < most_accesses)
    state.unordered.insert(state.unordered.end(), added.begin(), added.end());
}

// Between fences nothing orders the accesses of two origins. Under a shared lock any call that communicates
// may.
bool is_unordered(rma::Window& window, Rank target) {
  using Access = rma::Target::Access;
  if (!window.epochs.is_passive()) return !window.epochs.started;
  return window.targets[target].access != Access::exclusive &&
         window.targets[target].access != Access::unchecked &&
         state_of(window).calls_at_start == synchronising_calls;
}

void access(const rma::Destination& where, Kind kind) {
  if (!open_call().is_checked_in_full) return;
  rma::Window& window = where.window;
  WindowState& state = state_of(window);
  // An operation with a request is completed by the request or by the window's synchronisation, whichever
  // comes first. So its buffers are not tracked.
  const bool has_request = std::string_view{open_call().caller->function}.starts_with("MPI_R");
  if (has_request) open_call().uses.clear();
  if (has_request && kind != Kind::put) return;
  const Count unit = window.flavour() == rma::Flavour::dynamic ? 1 : window.targets[where.rank].unit;
  const bool unordered = is_unordered(window, where.rank);
  add_access(
      window, kind, where.rank,
      {displaced(nullptr, static_cast<Count>(Int128{where.displacement} * unit)), where.count, &where.type},
      unordered);
  if (has_request) return;

  open_call().endings.emplace_back([&window, &state, target = where.rank, unordered](OpenCall& call) {
    if (call.has_failed || state.uses.size() >= most_accesses) return;
    for (std::unique_ptr<Use>& use : call.uses) {
      const NamedBuffer& named = use->named();
      const Count offset = named.buffer.data() - window.own().memory;
      // Its own part of the window may be the origin's buffer.
      if (unordered && named.buffer.is_contiguous() && offset >= 0 && offset < window.own().size)
        state.unordered.push_back({named.access == Access::read ? Kind::get : Kind::put,
                                   window.communicator().rank, window.communicator().rank, offset,
                                   offset + named.buffer.bytes(), named.caller->describe()});
      use->watch([is_quiet = !window.is_open_to_rdma()] { return is_quiet; });
      state.uses.emplace_back(target, std::move(use));
    }
  });
}

void report_assertions(const std::vector<Summary>& all) {
  for (const auto& [flag, name] :
       {std::pair{MPI_MODE_NOPRECEDE, "MPI_MODE_NOPRECEDE"}, {MPI_MODE_NOSUCCEED, "MPI_MODE_NOSUCCEED"}}) {
    const auto asserts = [flag = flag](const Summary& summary) { return (summary.assertions & flag) != 0; };
    const auto with = std::ranges::find_if(all, asserts);
    const auto without = std::ranges::find_if_not(all, asserts);
    if (with != all.end() && without != all.end())
      report(name + with->caller,
             fmt::format(
                 "{} must be given by all ranks or none\n  rank {} gives it to {}\n  rank {} does not to {}",
                 name, with->rank, with->caller, without->rank, without->caller));
  }
  for (const Summary& origin : all) {
    for (const WindowAccess& access : origin.accesses) {
      const std::string& asserter = all[access.target].asserted_no_put;
      if (!asserter.empty() && access.origin != access.target &&
          (access.kind == Kind::put || access.kind == Kind::accumulate))
        report("no put " + asserter + access.caller,
               fmt::format("MPI_MODE_NOPUT was false\n  rank {} gave it to {}\n  rank {} writes to it by {}",
                           access.target, asserter, access.origin, access.caller));
    }
  }
}

// Any rank may be dead where faults are tolerated, and a check must not make the call fail.
void compare_with_other_ranks(rma::Window& window, int assertions) {
  Communicator& communicator = window.communicator();
  if (communicator.worker().failures.are_tolerated() || !do_all_check(communicator)) return;
  WindowState& state = state_of(window);
  const Summary own{communicator.rank, assertions, open_call().caller->describe(),
                    (state.assertions & MPI_MODE_NOPUT) != 0 ? state.fencer->describe() : "",
                    state.unordered};
  using Summaries = std::vector<Summary>;
  const auto read = [](const std::string& text) { return plugin::deserialise<Summaries>(text).value(); };
  const std::string gathered = gather_texts(communicator, plugin::serialise(Summaries{own}),
                                            [&](const std::string& lower, const std::string& higher) {
                                              Summaries both = read(lower);
                                              std::ranges::move(read(higher), std::back_inserter(both));
                                              return plugin::serialise(both);
                                            });
  if (communicator.rank != 0) return;
  const Summaries all = read(gathered);
  report_assertions(all);
  std::vector<WindowAccess> accesses;
  for (const Summary& summary : all)
    accesses.insert(accesses.end(), summary.accesses.begin(), summary.accesses.end());
  report_races(std::move(accesses));
}

// In another kind of epoch the call fails on this rank alone, so the check must not communicate.
bool has_other_epoch(const rma::Window& window) {
  return window.epochs.is_passive() || window.epochs.started || window.epochs.posted;
}

}  // namespace

void makes(MPI_Win* place, const char* noun) {
  makes<MPI_Win>(place, noun);
  if (!is_thorough()) return;
  open_call().endings.emplace_back([place](const OpenCall& call) {
    if (!call.has_failed)
      state_of(*find_object<rma::Window>(*place)) = {.calls_at_start = synchronising_calls};
  });
}

void put(const Buffer& origin, const rma::Destination& to) {
  if (!is_thorough() || to.rank == MPI_PROC_NULL) return;
  compare_types(origin, {nullptr, to.count, &to.type}, to);
  access(to, Kind::put);
}

void get(const Buffer& origin, const rma::Destination& from) {
  if (!is_thorough() || from.rank == MPI_PROC_NULL) return;
  compare_types({nullptr, from.count, &from.type}, origin, from);
  access(from, Kind::get);
}

void accumulate(const rma::Destination& to, const Operator& op) {
  if (is_thorough() && to.rank != MPI_PROC_NULL)
    access(to, op.operation() == Operation::no_op ? Kind::fetch : Kind::accumulate);
}

void lock(rma::LockMode mode) {
  if (mode == rma::LockMode::exclusive) ++synchronising_calls;
}

void flush(rma::Window& window, Rank target, rma::Completion completion) {
  if (!is_thorough()) return;
  WindowState& state = state_of(window);
  std::erase_if(state.uses, [&](const auto& entry) {
    const bool ends = target == all_targets || entry.first == target;
    if (ends) entry.second->finish(*open_call().caller);
    return ends;
  });
  std::erase_if(state.unfinished, [&](const WindowAccess& access) {
    const bool has_happened =
        completion == rma::Completion::remote || access.kind == Kind::get || access.kind == Kind::fetch;
    return (target == all_targets || access.target == target) && has_happened;
  });
}

void fence(rma::Window& window, int assertions) {
  if (!is_thorough() || has_other_epoch(window)) return;
  WindowState& state = state_of(window);
  const Caller& caller = *open_call().caller;
  if ((assertions & MPI_MODE_NOPRECEDE) != 0 && window.epochs.fence == rma::Epochs::Fence::used)
    report("no precede " + caller.describe(),
           fmt::format("MPI_MODE_NOPRECEDE is false, since rank {} has operations to complete\n  {}",
                       window.communicator().rank, caller.describe()));
  flush(window, all_targets, rma::Completion::remote);
  if (is_due(state.fences)) compare_with_other_ranks(window, assertions);
  state = {.calls_at_start = synchronising_calls,
           .assertions = assertions,
           .fencer = &caller,
           .fences = state.fences};
}

void close(rma::Window& window) {
  if (!is_thorough() || has_other_epoch(window)) return;
  compare_with_other_ranks(window, 0);
  state_of(window) = {};
}

}  // namespace tessera::check
