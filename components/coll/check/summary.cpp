#include "summary.hpp"

#include <string_view>

namespace tessera::check {
namespace {

using plugin::Buffer;
using plugin::services;

bool is_inter(Call call) { return call.raw().team.communicator->remote_size != 0; }
bool is_root(Call call) { return is_inter(call) ? call.root() == MPI_ROOT : call.is_root(); }

std::optional<Buffer> only_if(bool condition, const Buffer& buffer) {
  return condition ? std::optional{buffer} : std::nullopt;
}

// What a rank sends to each and expects from each, where that is significant and equal on all ranks.
std::pair<std::optional<Buffer>, std::optional<Buffer>> common_blocks(Call call) {
  const tessera_coll_operation operation = call.operation();
  if (operation == TESSERA_BARRIER || is_compared_by_pairs(call)) return {};
  const bool has_both = operation == TESSERA_ALLGATHER || operation == TESSERA_ALLTOALL ||
                        ((operation == TESSERA_GATHER || operation == TESSERA_SCATTER) && call.is_root());
  const bool only_receives = operation == TESSERA_SCATTER || operation == TESSERA_REDUCE_SCATTER_BLOCK;
  return {only_if(has_both || !only_receives, call.send()),
          only_if(has_both || only_receives, call.receive())};
}

// A large-count form matches the plain one.
std::string_view name_of(Call call) {
  std::string_view name = call.raw().name;
  if (name.ends_with("_c")) name.remove_suffix(2);
  return name;
}

std::uint64_t hash_of(std::string_view text) { return std::hash<std::string_view>{}(text); }

std::uint64_t mixed(std::initializer_list<std::uint64_t> words) {
  return hash_of({reinterpret_cast<const char*>(words.begin()), words.size() * sizeof(std::uint64_t)});
}

std::uint64_t hash_of(const tessera_buffer& block) {
  return mixed({static_cast<std::uint64_t>(Buffer{block}.bytes()), services().data->signature(&block)});
}

}  // namespace

Caller Caller::of(Call call) {
  const tessera_team& team = call.raw().team;
  Caller caller{team.rank, check::is_inter(call), services().message->process(team.communicator, team.rank)};
  services().coll->mark_call_site(caller.site, sizeof caller.site);
  return caller;
}

Amount Amount::of(const tessera_buffer& buffer) {
  Amount amount{Buffer{buffer}.bytes(), services().data->signature(&buffer), buffer.count};
  services().data->describe_type(buffer.type, amount.type, sizeof amount.type);
  return amount;
}

Fingerprint fingerprint_of(Call call) {
  const auto [sent, received] = common_blocks(call);
  const std::uint64_t amount = sent ? hash_of(*sent) : received ? hash_of(*received) : 0;
  if (sent && received && hash_of(*received) != amount) return in_doubt;
  const tessera_operator* op = call.op();
  return mixed({hash_of(name_of(call)), call.operation(), static_cast<std::uint64_t>(call.root()), amount,
                op != nullptr ? hash_of(services().data->operator_name(op)) + op->commutative : 0});
}

CallSummary CallSummary::of(Call call, const Caller& who) {
  CallSummary summary;
  summary.who = who;
  summary.operation = call.operation();
  summary.root = call.root();
  name_of(call).copy(summary.name, sizeof summary.name - 1);
  if (call.op() != nullptr) {
    std::snprintf(summary.op, sizeof summary.op, "%s%s", services().data->operator_name(call.op()),
                  call.op()->commutative != 0 ? "" : " that does not commute");
  }
  const auto [sent, received] = common_blocks(call);
  if (sent) summary.sent = Amount::of(*sent);
  if (received) summary.received = Amount::of(*received);
  return summary;
}

bool is_compared_by_pairs(Call call) {
  constexpr std::uint32_t uneven =
      plugin::operation_set({TESSERA_GATHERV, TESSERA_SCATTERV, TESSERA_ALLGATHERV, TESSERA_ALLTOALLV,
                             TESSERA_REDUCE_SCATTER, TESSERA_NEIGHBOR_ALLGATHER, TESSERA_NEIGHBOR_ALLTOALL});
  return (uneven >> call.operation() & 1U) != 0 || (is_inter(call) && call.operation() != TESSERA_BARRIER);
}

std::optional<Buffer> sent_to(Call call, Rank peer) {
  switch (call.operation()) {
    case TESSERA_BCAST:
      return only_if(is_root(call), call.send());
    case TESSERA_GATHER:
    case TESSERA_GATHERV:
    case TESSERA_REDUCE:
      return only_if(peer == call.root(), call.send());
    case TESSERA_SCATTER:
    case TESSERA_SCATTERV:
      return only_if(is_root(call), call.send_block(peer));
    case TESSERA_ALLTOALL:
    case TESSERA_ALLTOALLV:
      return call.send_block(peer);
    case TESSERA_REDUCE_SCATTER:
      return is_inter(call) ? call.send() : call.send_block(peer);
    default:
      return call.send();
  }
}

std::optional<Buffer> expected_from(Call call, Rank peer) {
  switch (call.operation()) {
    case TESSERA_BCAST:
    case TESSERA_SCATTER:
    case TESSERA_SCATTERV:
      return only_if(peer == call.root(), call.receive());
    case TESSERA_GATHER:
    case TESSERA_GATHERV:
      return only_if(is_root(call), call.receive_block(peer));
    case TESSERA_REDUCE:
      return only_if(is_root(call), call.receive());
    case TESSERA_ALLREDUCE:
      return call.receive();
    case TESSERA_REDUCE_SCATTER:
    case TESSERA_REDUCE_SCATTER_BLOCK:
      // Each group of an intercommunicator splits the result in its own way, but their inputs are equally
      // long.
      return is_inter(call) ? call.send() : call.receive();
    default:
      return call.receive_block(peer);
  }
}

}  // namespace tessera::check
