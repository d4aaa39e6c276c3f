#include "bindings/c/collective_adapters.hpp"

#include <type_traits>

#include "core/mca/parameters.hpp"

namespace tessera::collective {
namespace {

const Param<bool> aliased_blocks_are_allowed{
    "mpi_allow_aliased_blocks", false,
    "Let gathers and scatters name a rank's own block as both buffers, in place of MPI_IN_PLACE"};

template <class Blocks>
tessera_coll_operation either(tessera_coll_operation with_equal_blocks, tessera_coll_operation otherwise) {
  return std::is_same_v<Blocks, LateBuffer> ? with_equal_blocks : otherwise;
}

// Marks the collective as in place if the buffer is MPI_IN_PLACE. On an intercommunicator MPI_IN_PLACE is
// left for the buffer's check to refuse.
bool note_in_place(Collective& collective, bool given) {
  if (!given || collective.communicator().is_inter()) return false;
  collective.flags |= TESSERA_COLL_IN_PLACE;
  return true;
}

Buffer block_of(const tessera_buffer& first, const tessera_buffer* blocks, Rank rank) {
  if (blocks != nullptr) return Buffer::from(blocks[rank]);
  return {displaced(first.base, rank * first.count * first.type->extent), first.count,
          &Datatype::from(*first.type)};
}

Buffer own_send_block(const Collective& collective) {
  return block_of(collective.send, collective.send_blocks, collective.team.rank);
}
Buffer own_receive_block(const Collective& collective) {
  return block_of(collective.receive, collective.receive_blocks, collective.team.rank);
}

void send_to_all(Collective& collective, const LateBuffer& blocks) { collective.set_send(blocks.checked()); }
void send_to_all(Collective& collective, const LateBlocks& blocks) {
  collective.set_send_blocks(blocks.checked(collective.communicator().peers().size()));
}

void receive_from_all(Collective& collective, const LateBuffer& blocks) {
  collective.set_receive(blocks.checked());
}
void receive_from_all(Collective& collective, const LateBlocks& blocks) {
  collective.set_receive_blocks(blocks.checked(collective.communicator().peers().size()));
}

void use_operator(Collective& collective, const Operator& op, const Datatype& type) {
  check_applies(op, type);
  collective.set_operator(op);
}

// At MPI_BOTTOM, two types may well describe different memory.
template <class Data>
bool are_aliased(const Data& send, const Data& receive) {
  return send.base == receive.base && send.base != nullptr && send.type == receive.type &&
         send.count * send.type->size != 0 && receive.count != 0;
}

template <class Data>
void refuse_alias(const Collective& collective, const Data& send, const Data& receive) {
  if (are_aliased(send, receive) && !collective.is_in_place())
    fail(MPI_ERR_BUFFER, "sendbuf and recvbuf are both {}; pass MPI_IN_PLACE as sendbuf", send.base);
}

void refuse_alias(const Collective& collective) {
  refuse_alias(collective, collective.send, collective.receive);
}

// The single buffer of a rank that also has a `block` of its own among those of all ranks.
Buffer own_data(Collective& collective, const LateBuffer& own, Buffer (*block)(const Collective&)) {
  if (collective.communicator().is_inter()) return own.checked();
  if (note_in_place(collective, own.is_in_place())) return block(collective);
  const Buffer data = own.checked();
  if (are_aliased(data, block(collective)) && !aliased_blocks_are_allowed)
    fail(MPI_ERR_BUFFER,
         "{0} is this rank's own block of the other buffer; pass MPI_IN_PLACE as {0}, or set "
         "mpi_allow_aliased_blocks=1",
         own.name);
  return data;
}

Collective reduce_scatter_of(tessera_coll_operation operation, const void* input, const Buffer& result,
                             Count total, const Operator& op, Communicator& communicator) {
  Collective collective{operation, communicator};
  const bool in_place = note_in_place(collective, input == MPI_IN_PLACE);
  collective.set_send(
      checked_buffer(in_place ? "recvbuf" : "sendbuf", in_place ? result.base : input, total, *result.type));
  collective.set_receive(result);
  use_operator(collective, op, *result.type);
  refuse_alias(collective);
  return collective;
}

}  // namespace

Collective broadcast(const LateBuffer& buffer, Rank root, Communicator& communicator) {
  return broadcast_of(communicator, root == MPI_PROC_NULL ? Buffer::of_bytes(nullptr, 0) : buffer.checked(),
                      root);
}

template <class Blocks>
Collective gather(const LateBuffer& own, const Blocks& all, Rank root, Communicator& communicator) {
  Collective collective{either<Blocks>(TESSERA_GATHER, TESSERA_GATHERV), communicator};
  collective.root = root;
  const bool at_root = collective.is_root();
  if (at_root) receive_from_all(collective, all);
  if (takes_part(root))
    collective.set_send(at_root ? own_data(collective, own, own_receive_block) : own.checked());
  return collective;
}

template <class Blocks>
Collective scatter(const Blocks& all, const LateBuffer& own, Rank root, Communicator& communicator) {
  Collective collective{either<Blocks>(TESSERA_SCATTER, TESSERA_SCATTERV), communicator};
  collective.root = root;
  const bool at_root = collective.is_root();
  if (at_root) send_to_all(collective, all);
  if (takes_part(root))
    collective.set_receive(at_root ? own_data(collective, own, own_send_block) : own.checked());
  return collective;
}

template <class Blocks>
Collective allgather(const LateBuffer& own, const Blocks& all, Communicator& communicator) {
  Collective collective{either<Blocks>(TESSERA_ALLGATHER, TESSERA_ALLGATHERV), communicator};
  receive_from_all(collective, all);
  collective.set_send(own_data(collective, own, own_receive_block));
  return collective;
}

template <class Blocks>
Collective alltoall(const Blocks& outgoing, const Blocks& incoming, Communicator& communicator) {
  Collective collective{either<Blocks>(TESSERA_ALLTOALL, TESSERA_ALLTOALLV), communicator};
  receive_from_all(collective, incoming);
  send_to_all(collective, note_in_place(collective, outgoing.is_in_place()) ? incoming : outgoing);
  if constexpr (std::is_same_v<Blocks, LateBuffer>) {
    refuse_alias(collective);
  } else if (!communicator.is_inter()) {  // The blocks of one array may well be disjoint.
    refuse_alias(collective, own_send_block(collective), own_receive_block(collective));
  }
  return collective;
}

template Collective gather(const LateBuffer&, const LateBuffer&, Rank, Communicator&);
template Collective gather(const LateBuffer&, const LateBlocks&, Rank, Communicator&);
template Collective scatter(const LateBuffer&, const LateBuffer&, Rank, Communicator&);
template Collective scatter(const LateBlocks&, const LateBuffer&, Rank, Communicator&);
template Collective allgather(const LateBuffer&, const LateBuffer&, Communicator&);
template Collective allgather(const LateBuffer&, const LateBlocks&, Communicator&);
template Collective alltoall(const LateBuffer&, const LateBuffer&, Communicator&);
template Collective alltoall(const LateBlocks&, const LateBlocks&, Communicator&);

Collective reduce(const LateBuffer& input, const LateBuffer& result, MPI_Op op, Rank root,
                  Communicator& communicator) {
  Collective collective{TESSERA_REDUCE, communicator};
  collective.root = root;
  if (root == MPI_PROC_NULL) return collective;
  const bool at_root = collective.is_root();
  if (at_root) collective.set_receive(result.checked());
  if (takes_part(root))
    collective.set_send(
        (note_in_place(collective, at_root && input.is_in_place()) ? result : input).checked());
  use_operator(collective, checked_object<Operator>("op", op),
               Datatype::from(*(at_root ? collective.receive : collective.send).type));
  refuse_alias(collective);
  return collective;
}

Collective reduce_for_all(tessera_coll_operation operation, const LateBuffer& input, const LateBuffer& result,
                          const Operator& op, Communicator& communicator) {
  Collective collective{operation, communicator};
  const bool in_place = note_in_place(collective, input.is_in_place());
  const Buffer own = (in_place ? result : input).checked();
  const bool has_result = operation != TESSERA_EXSCAN || communicator.rank != 0;
  collective.set_send(own);
  if (has_result) collective.set_receive(checked_buffer(result.name, result.address, own.count, *own.type));
  use_operator(collective, op, *own.type);
  // Checked even on a rank that gets no result, so that all ranks of a scan fail alike.
  refuse_alias(collective, own, Buffer{const_cast<void*>(result.address), own.count, own.type});
  return collective;
}

Collective reduce_scatter(const LateBuffer& input, const LateBuffer& result, const Operator& op,
                          Communicator& communicator) {
  const Buffer part = result.checked();
  return reduce_scatter_of(TESSERA_REDUCE_SCATTER_BLOCK, input.address, part, part.count * communicator.size,
                           op, communicator);
}

Collective reduce_scatter(const void* input, void* result, const LateNumbers& counts, const Datatype& type,
                          const Operator& op, Communicator& communicator) {
  const Buffer own_part = checked_buffer("recvbuf", result, counts.count_at(communicator.rank), type);
  Collective collective = reduce_scatter_of(TESSERA_REDUCE_SCATTER, input, own_part,
                                            counts.sum(communicator.size), op, communicator);
  std::vector<Buffer> parts;
  Count first = 0;
  for (Rank rank = 0; rank < communicator.size; ++rank) {
    parts.push_back({displaced(collective.send.base, first * type.extent), counts[rank], &type});
    first += counts[rank];
  }
  collective.set_send_blocks({parts.begin(), parts.end()});
  return collective;
}

}  // namespace tessera::collective
