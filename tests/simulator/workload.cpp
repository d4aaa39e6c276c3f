#include "tests/simulator/workload.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "engine/objects/datatype/constructors.hpp"

namespace tessera::simulator {
namespace {

constexpr Count word = sizeof(std::uint32_t);
constexpr int shapes = static_cast<int>(Shape::interleaved) + 1;

std::uint64_t mix(std::uint64_t seed, std::uint64_t more) {
  std::uint64_t bits = (seed ^ seed >> 31) * 0x9e3779b97f4a7c15 + more + 1;
  bits = (bits ^ bits >> 29) * 0xbf58476d1ce4e5b9;
  return bits ^ bits >> 32;
}

bool is_one_of(tessera_coll_operation operation, std::initializer_list<tessera_coll_operation> operations) {
  return std::ranges::find(operations, operation) != operations.end();
}

bool has_varying_blocks(tessera_coll_operation operation) {
  return is_one_of(operation, {TESSERA_GATHERV, TESSERA_SCATTERV, TESSERA_ALLGATHERV, TESSERA_ALLTOALLV});
}

bool is_first_group(const Communicator& view) { return view.group->front() < view.peers->front(); }

// Numbers the ranks of a communicator, or of both groups of an intercommunicator, wherever they run.
int place_of(const Communicator& view) { return view.rank + (is_first_group(view) ? 0 : view.remote_size); }
int place_of_peer(const Communicator& view, int peer) {
  return peer + (is_first_group(view) ? view.size : 0);
}

tessera_buffer block_of(const tessera_buffer& first, const tessera_buffer* blocks, int index) {
  if (blocks != nullptr) return blocks[index];
  return {displaced(first.base, index * first.count * first.type->extent), first.count, first.type};
}

}  // namespace

std::vector<tessera_coll_operation> all_operations() {
  std::vector<tessera_coll_operation> operations;
  for (int number = TESSERA_BARRIER; number <= TESSERA_EXSCAN; ++number)
    operations.push_back(static_cast<tessera_coll_operation>(number));
  return operations;
}

std::string name_of(tessera_coll_operation operation) {
  constexpr const char* names[] = {"barrier",
                                   "bcast",
                                   "gather",
                                   "gatherv",
                                   "scatter",
                                   "scatterv",
                                   "allgather",
                                   "allgatherv",
                                   "alltoall",
                                   "alltoallv",
                                   "reduce",
                                   "allreduce",
                                   "reduce_scatter_block",
                                   "reduce_scatter",
                                   "scan",
                                   "exscan"};
  return names[operation];
}

Case Case::sampled(tessera_coll_operation operation, Count units, int ranks, std::uint64_t seed) {
  const auto draw = [&](int which, int choices) { return static_cast<int>(mix(seed, which) % choices); };
  const auto shape = static_cast<Shape>(draw(0, shapes));
  const bool composes = shape != Shape::plain && draw(1, 2) == 0;
  return {.operation = operation,
          .units = units,
          .root = draw(2, ranks),
          .in_place = draw(3, 2) == 0,
          .arithmetic = composes ? Arithmetic::composition : Arithmetic::integer_sum,
          .shape = shape,
          .seed = seed};
}

std::string Case::describe() const {
  return fmt::format("{} of {} units (root {}, in place {}, arithmetic {}, shape {}, seed {})",
                     name_of(operation), units, root, in_place, static_cast<int>(arithmetic),
                     static_cast<int>(shape), seed);
}

Region::Region(Shape shape, Count units, bool floats, std::uint64_t seed) {
  switch (shape) {
    case Shape::plain:
      items_per_unit_ = 2;
      break;
    case Shape::displaced:
      first_ = 3;
      second_ = 4;
      break;
    case Shape::gapped:
      second_ = 2;
      extent_ = 4;
      break;
    case Shape::backwards:
      extent_ = -3;
      break;
    case Shape::interleaved:
      second_ = units + 1;
      extent_ = 1;
      break;
  }
  type_ = predefined_datatype(floats ? MPI_FLOAT : MPI_UINT32_T);
  if (shape != Shape::plain) {
    const Ref<Datatype> both_words = indexed_block_type(1, {first_, second_}, Unit::extents, *type_);
    Ref<Datatype> unit = resized_type(*both_words, {first_ * word, extent_ * word});
    unit->commit();
    type_ = std::move(unit);
  }

  constexpr Count guard = 4;
  const Count reach = units * std::abs(extent_);
  words_.resize(guard + reach + second_ + guard);
  base_ = &words_[guard + (extent_ < 0 ? reach : 0)];
  for (std::uint32_t& value : words_) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    const auto bits = static_cast<std::int32_t>(seed >> 32);
    // Odd factors keep a long composition from forgetting its operands.
    value = floats ? std::bit_cast<std::uint32_t>(static_cast<float>(bits) / 1000) : bits | 1;
  }
}

tessera_buffer Region::at(Count first_unit, Count units) const {
  return {base_ + first_unit * extent_, units * items_per_unit_, type_.get()};
}

void Region::compose(const void* in, void* inout, Count units) const {
  for (Count unit = 0; unit < units; ++unit) {
    const std::uint32_t* outer = static_cast<const std::uint32_t*>(in) + unit * extent_;
    std::uint32_t* inner = static_cast<std::uint32_t*>(inout) + unit * extent_;
    inner[first_] *= outer[first_];
    inner[second_] = outer[first_] * inner[second_] + outer[second_];
  }
}

Workload::Workload(const Views& views, const Case& description)
    : case_{description}, root_{place_of(*views[description.root])} {
  const Communicator& root = *views[case_.root];
  for (const Communicator* view : views) {
    Member& member = members_.emplace_back(Member{view});
    tessera_coll_call& call = member.call;
    call.size = sizeof call;
    call.operation = case_.operation;
    call.team = {view, view->rank, view->size, nullptr};
    call.root = root.rank;
    if (view->remote_size != 0 && view->group == root.group)
      call.root = view == &root ? MPI_ROOT : MPI_PROC_NULL;
    call.send = call.receive = {nullptr, 0, &byte_type()};
    if (case_.is_reduction()) {
      prepare_reduction(member);
    } else if (case_.operation != TESSERA_BARRIER) {
      prepare_movement(member);
    }
  }
}

Region& Workload::add_region(Member& member, Count units) const {
  const std::uint64_t seed = mix(mix(case_.seed, place_of(*member.communicator)), member.regions.size());
  const bool is_fixed = case_.is_reduction() || case_.shape == Shape::plain;
  return member.regions.emplace_back(is_fixed ? case_.shape : static_cast<Shape>(seed % shapes), units,
                                     case_.arithmetic == Arithmetic::float_sum, seed);
}

// The units in the block that goes from one rank to another, as place_of numbers them.
Count Workload::units_between(int from, int to) const {
  if (!has_varying_blocks(case_.operation)) return case_.units;
  if (case_.operation == TESSERA_ALLGATHERV) to = 0;
  if (case_.operation == TESSERA_ALLTOALLV && case_.in_place && from > to) std::swap(from, to);
  return static_cast<Count>(mix(mix(case_.seed, from), to) % 3) * case_.units;
}

// Adds one block for each peer. Blocks that vary in size lie in reverse order, with gaps between them.
void Workload::add_blocks(Member& member, Direction direction) const {
  const bool sends = direction == Direction::send;
  const std::vector<int>& peers = *member.communicator->peers;
  if (!has_varying_blocks(case_.operation)) {
    (sends ? member.call.send : member.call.receive) =
        add_region(member, case_.units * std::ssize(peers)).at(0, case_.units);
    return;
  }
  const int self = place_of(*member.communicator);
  const Count spacing = 2 * case_.units + 1;
  Count first = spacing * std::ssize(peers);
  const Region& region = add_region(member, first);
  std::vector<tessera_buffer>& blocks = sends ? member.send_blocks : member.receive_blocks;
  for (int rank = 0; rank < std::ssize(peers); ++rank) {
    const int peer = place_of_peer(*member.communicator, rank);
    first -= spacing;
    blocks.push_back(region.at(first, sends ? units_between(self, peer) : units_between(peer, self)));
  }
  (sends ? member.call.send_blocks : member.call.receive_blocks) = blocks.data();
}

void Workload::prepare_movement(Member& member) const {
  tessera_coll_call& call = member.call;
  const int self = place_of(*member.communicator);
  const auto own_buffer = [&](Count units) { return add_region(member, units).at(0, units); };
  if (call.operation == TESSERA_BCAST) {
    if (call.root != MPI_PROC_NULL) call.send = call.receive = own_buffer(case_.units);
    return;
  }
  const bool scatters = is_one_of(call.operation, {TESSERA_SCATTER, TESSERA_SCATTERV});
  const bool rooted = scatters || is_one_of(call.operation, {TESSERA_GATHER, TESSERA_GATHERV});
  const bool has_all = !rooted || self == root_;
  if (has_all) add_blocks(member, scatters ? Direction::send : Direction::receive);
  if (rooted && call.root < 0) return;

  const bool in_place = case_.in_place && has_all;
  if (in_place) call.flags |= TESSERA_COLL_IN_PLACE;
  if (scatters) {
    call.receive = in_place ? block_of(call.send, call.send_blocks, call.team.rank)
                            : own_buffer(units_between(root_, self));
  } else if (!is_one_of(call.operation, {TESSERA_ALLTOALL, TESSERA_ALLTOALLV})) {
    call.send = in_place ? block_of(call.receive, call.receive_blocks, call.team.rank)
                         : own_buffer(units_between(self, root_));
  } else if (in_place) {
    call.send = call.receive;
    call.send_blocks = call.receive_blocks;
  } else {
    add_blocks(member, Direction::send);
  }
}

void Workload::prepare_reduction(Member& member) const {
  tessera_coll_call& call = member.call;
  const Count ranks = call.team.size;
  const bool scatters = is_one_of(call.operation, {TESSERA_REDUCE_SCATTER_BLOCK, TESSERA_REDUCE_SCATTER});
  const Count units = case_.units * (scatters ? ranks * std::max(member.communicator->remote_size, 1) : 1);
  const bool rooted = call.operation == TESSERA_REDUCE;
  const bool has_result = !rooted || place_of(*member.communicator) == root_;
  const bool in_place = case_.in_place && has_result;
  if (in_place) call.flags |= TESSERA_COLL_IN_PLACE;

  Region& input = add_region(member, units);
  if (!rooted || call.root >= 0) call.send = input.at(0, units);
  // Parts that vary grow with the rank, from nothing.
  const auto start_of_part = [&](Count rank) {
    return call.operation == TESSERA_REDUCE_SCATTER ? units * rank * rank / (ranks * ranks)
                                                    : units * rank / ranks;
  };
  const auto units_of_part = [&](Count rank) { return start_of_part(rank + 1) - start_of_part(rank); };
  if (call.operation == TESSERA_REDUCE_SCATTER) {
    for (Count rank = 0; rank < ranks; ++rank)
      member.send_blocks.push_back(input.at(start_of_part(rank), units_of_part(rank)));
    call.send_blocks = member.send_blocks.data();
  }
  if (has_result && (call.operation != TESSERA_EXSCAN || call.team.rank != 0)) {
    call.receive = (in_place ? input : add_region(member, units))
                       .at(0, scatters ? units_of_part(call.team.rank) : units);
    call.receive.type = input.at(0, 0).type;
  }

  call.op = &predefined_operator(MPI_SUM);
  if (case_.arithmetic != Arithmetic::composition) return;
  const auto compose = [](void* region, void* in, void* inout, Count count, MPI_Datatype) {
    static_cast<const Region*>(region)->compose(in, inout, count);
  };
  member.user_operator =
      make<Operator>(UserFunction{compose, &input, std::numeric_limits<Count>::max()}, false);
  call.op = member.user_operator.get();
}

std::vector<tessera_coll_call*> Workload::calls() {
  std::vector<tessera_coll_call*> calls;
  calls.reserve(members_.size());
  for (Member& member : members_) calls.push_back(&member.call);
  return calls;
}

std::string Workload::first_difference(const Workload& other) const {
  for (std::size_t place = 0; place < members_.size(); ++place) {
    for (std::size_t region = 0; region < members_[place].regions.size(); ++region) {
      const std::vector<std::uint32_t>& words = members_[place].regions[region].words();
      const std::vector<std::uint32_t>& expected = other.members_[place].regions[region].words();
      if (words == expected) continue;
      return fmt::format("word {} of buffer {} of rank {} differs",
                         std::ranges::mismatch(words, expected).in1 - words.begin(), region, place);
    }
  }
  return {};
}

}  // namespace tessera::simulator
