// Compares each collective across its ranks, and passes it on only if they agree.
//
// The comparison uses the call's own tag. That is safe because messages with one tag match in order, and a
// rank has sent and received all of the comparison's before it starts the collective itself.
#include <algorithm>
#include <tessera/coll/turns.hpp>
#include <vector>

#include "judgement.hpp"

namespace tessera::check {
namespace {

using namespace plugin;

constexpr Rank leader = 0;

template <class T>
Buffer bytes_of(const T& value) {
  return Buffer::of_bytes(&value, sizeof value);
}

[[noreturn]] void end_job(Call call, const std::string& mismatch) {
  char communicator[512];
  services().coll->describe_communicator(call.raw().team.communicator, communicator, sizeof communicator);
  const std::string text = std::string{call.raw().name} + " on " + communicator + ": " + mismatch;
  services().host->fatal(&this_component(), text.c_str());
  __builtin_trap();
}

Team own_group(Call call) {
  const tessera_communicator* local = call.raw().team.communicator->local;
  return local == nullptr ? call.team() : Team{whole_team(*local), call.raw().tag};
}

// Sets `own` to `in_doubt` on all ranks, unless all have the same fingerprint. This is a dissemination
// barrier whose messages carry the fingerprint.
Task compare_fingerprints(Call call, Fingerprint& own) {
  const Team team = call.team();
  if (call.raw().team.communicator->remote_size != 0) {
    own = in_doubt;
    co_return;
  }
  for (Rank distance = 1; distance < team.size(); distance *= 2) {
    Fingerprint theirs = in_doubt;
    co_await team.exchange(bytes_of(own), team.ahead(distance), bytes_of(theirs), team.behind(distance));
    if (theirs != own) own = in_doubt;
  }
}

// The leader gathers a statement from every rank, and releases the ranks unless it ends the job. On an
// intercommunicator both leaders gather from both groups.
template <class Statement>
Task gather_and_compare(Call call, Statement own) {
  const Team group = own_group(call);
  const Team across = call.team();
  const Rank remote_size = call.raw().team.communicator->remote_size;
  const Buffer signal = Buffer::nothing();
  std::vector<Statement> all(group.rank() == leader ? group.size() + remote_size : 0, own);
  Transfers transfers;
  if (remote_size != 0) across.start_send(transfers, bytes_of(own), leader);
  if (group.rank() != leader) {
    group.start_send(transfers, bytes_of(own), leader);
    group.start_receive(transfers, signal, leader);
    co_await all_of(transfers);
    co_return;
  }

  for (Rank rank = 1; rank < group.size(); ++rank) group.start_receive(transfers, bytes_of(all[rank]), rank);
  for (Rank rank = 0; rank < remote_size; ++rank)
    across.start_receive(transfers, bytes_of(all[group.size() + rank]), rank);
  co_await all_of(transfers);

  if (const std::string mismatch = judge(all, group.size()); !mismatch.empty()) {
    // Only one of the two leaders prints the error. The other waits for the job to end.
    if (remote_size != 0 && all[group.size()].who.process < own.who.process)
      co_await across.receive(signal, leader);
    end_job(call, mismatch);
  }
  for (Rank rank = 1; rank < group.size(); ++rank) group.start_send(transfers, signal, rank);
  co_await all_of(transfers);
}

// One block between this rank and a peer.
struct Edge {
  Rank peer;
  int channel;
  BlockSignature own;
  BlockSignature theirs{};
};

struct Edges {
  Edges(Call call, const Caller& caller) : who{caller} {
    if (call.raw().neighbors != nullptr) {
      add_neighbors(call, *call.raw().neighbors);
      return;
    }
    const tessera_communicator& communicator = *call.raw().team.communicator;
    const Rank peers = communicator.remote_size != 0 ? communicator.remote_size : communicator.size;
    for (Rank peer = 0; peer < peers; ++peer) {
      if (const auto block = sent_to(call, peer)) add(outgoing, peer, 0, *block);
      if (const auto block = expected_from(call, peer)) add(incoming, peer, 0, *block);
    }
  }

  // On a short ring both neighbours are one rank, so each direction of a grid has its channel.
  void add_neighbors(Call call, const tessera_neighbors& neighbors) {
    const int direction_bit = neighbors.cartesian != 0 ? 1 : 0;
    const bool same_for_all = call.operation() == TESSERA_NEIGHBOR_ALLGATHER;
    for (int index = 0; index < neighbors.destination_count; ++index)
      add(outgoing, neighbors.destinations[index], index & direction_bit,
          same_for_all ? call.send() : call.send_block(index));
    for (int index = 0; index < neighbors.source_count; ++index)
      add(incoming, neighbors.sources[index], ~index & direction_bit, call.receive_block(index));
  }

  void add(std::vector<Edge>& edges, Rank peer, int channel, const Buffer& block) const {
    if (peer != MPI_PROC_NULL) edges.push_back({peer, channel, {who, Amount::of(block)}});
  }

  Caller who;
  std::vector<Edge> outgoing;
  std::vector<Edge> incoming;
};

Task compare_pairs(Call call, const Caller& who) {
  const Team team = call.team();
  Edges edges{call, who};
  Transfers transfers;
  for (Edge& edge : edges.incoming)
    team.on_channel(edge.channel).start_receive(transfers, bytes_of(edge.theirs), edge.peer);
  for (const Edge& edge : edges.outgoing)
    team.on_channel(edge.channel).start_send(transfers, bytes_of(edge.own), edge.peer);
  co_await all_of(transfers);

  Finding finding{edges.who};
  for (const Edge& edge : edges.incoming)
    if (finding.text[0] == '\0')
      judge_pair(edge.theirs, edge.own).copy(finding.text, sizeof finding.text - 1);
  Fingerprint outcome = finding.text[0] == '\0' ? ~in_doubt : in_doubt;
  co_await compare_fingerprints(call, outcome);
  if (outcome != in_doubt) co_return;
  Task comparison = gather_and_compare(call, finding);
  co_await comparison;
}

// Set while a module below starts a call. The collectives that it starts in turn are not checked.
constinit thread_local bool passing_on = false;

void pass_on(const tessera_coll_module* module, Call call, Subtask& below) {
  passing_on = true;
  const bool taken = below.start(
      [&](tessera_coll_task** task) { return services().coll->start_below(module, &call.raw(), task); });
  passing_on = false;
  if (!taken) throw Failure{MPI_ERR_UNSUPPORTED_OPERATION};
}

// Comparisons may end in any order. The modules below still get the calls in the user's order, so that they
// choose the same algorithms as without the check.
Task check_and_pass_on(const tessera_coll_module* module, Call call, std::optional<Turn> turn) {
  const Caller who = Caller::of(call);
  Fingerprint fingerprint = fingerprint_of(call);
  co_await compare_fingerprints(call, fingerprint);
  if (fingerprint == in_doubt) {
    Task comparison = gather_and_compare(call, CallSummary::of(call, who));
    co_await comparison;
  }
  if (is_compared_by_pairs(call)) co_await compare_pairs(call, who);
  if (turn) co_await until(*turn);
  Subtask below;
  pass_on(module, call, below);
  turn.reset();
  co_await end_of(below);
}

struct Module {
  using State = Turns;
  static constexpr std::uint32_t operations = every_operation;

  static bool serves(const tessera_team&) { return true; }

  Task start(Turns& turns, Call call) const {
    if (call.raw().name == nullptr || passing_on) return {};
    std::optional<Turn> turn;
    if (!call.is_unordered()) turn.emplace(turns);
    return check_and_pass_on(identity_of(*this), call, std::move(turn));
  }
};

constexpr tessera_coll table = coll_table<Module>(TESSERA_COLL_ONE_ORDER);

}  // namespace
}  // namespace tessera::check

TESSERA_COMPONENT(.framework = "coll", .interface_version = TESSERA_COLL_VERSION, .name = "check",
                  .description = "Finds collectives whose ranks disagree on the call or its arguments",
                  .priority = 1000, .interface = &tessera::check::table, .needed_when = "parameter:mpi_check")
