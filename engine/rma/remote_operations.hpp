// Turns operations into commands. Each `target` has its offset from the window's base in place of an address.
#pragma once

#include "engine/objects/op/operator.hpp"
#include "engine/rma/remote_target.hpp"

namespace tessera::rma {

// An accumulation on the packed bytes from `begin` to `end`.
struct Accumulation {
  const Operator& op;
  const Datatype& element;
  const Buffer* origin;  // Null for MPI_NO_OP.
  const Buffer* result;  // May be null.
  Count begin;
  Count end;

  // Calls visit(offset, bytes) for pieces of whole elements.
  template <class Visitor>
  void for_each_piece(Count largest, Visitor visit) const {
    const Count piece = end - begin <= largest ? largest : largest / element.size * element.size;
    for (Count offset = begin; offset < end; offset += piece) visit(offset, std::min(piece, end - offset));
  }
};

void put_remotely(RemoteTarget& remote, const Buffer& origin, const Buffer& target);
void get_remotely(RemoteTarget& remote, const Buffer& origin, const Buffer& target);
void accumulate_remotely(RemoteTarget& remote, const Accumulation& accumulation, const Buffer& target);
void swap_remotely(RemoteTarget& remote, const void* origin, const void* expected, const Buffer& result,
                   const Buffer& target);

}  // namespace tessera::rma
