#include "engine/io/access/access.hpp"

#include <numeric>

#include "engine/collective/error_allreduce.hpp"
#include "engine/io/access/collective_access.hpp"
#include "engine/p2p/completion.hpp"

namespace tessera::io {
namespace {

// Moves the shared pointer past the data of all ranks, and returns where this one's goes.
Count take_place_in_rank_order(File& file, Count etypes) {
  Communicator& communicator = file.communicator();
  std::vector<Count> shares(communicator.size);
  const plugin::Turn turn = await_turn(file);
  agree(communicator, {});
  run(allgather_of(communicator, buffer_of(etypes), buffer_of(shares[0])));
  Count start = 0;
  const Failure failure = failure_of([&] {
    if (communicator.rank != 0) return;
    const Count total = std::reduce(shares.begin(), shares.end());
    start = file.shared_pointer.advance_for_all(total);
    // Checks the end of the range here, so that all ranks fail and not only the last ones.
    file.view->positions_from(start, total * file.view->etype_size());
  });
  start = agree(communicator, failure, {start})[0];
  return std::reduce(shares.begin(), shares.begin() + communicator.rank, start);
}

// Pointers move by what is asked for, before any data does: so threads and nonblocking calls do not overlap.
void take_place(const Access& access, Transfer& transfer) {
  File& file = access.file;
  const View& view = *transfer.view;
  const Count bytes = transfer.stream.size();
  const Count etypes = view.is_empty() ? 0 : bytes / view.etype_size();
  switch (access.place.kind) {
    case Place::Kind::offset:
      file.refuse_if_sequential();
      transfer.positions = view.positions_from(access.place.offset, bytes);
      return;
    case Place::Kind::own_pointer:
      file.refuse_if_sequential();
      transfer.positions = view.positions_from(file.pointer, bytes);
      file.pointer += etypes;
      return;
    case Place::Kind::shared_pointer:
      transfer.positions = view.positions_from(file.shared_pointer.advance(etypes), bytes);
      return;
    case Place::Kind::rank_order:
      transfer.positions = view.positions_from(take_place_in_rank_order(file, etypes), bytes);
      return;
  }
}

Transfer prepare(const Access& access) {
  File& file = access.file;
  file.require_access(access.direction);
  const std::shared_ptr<const View> view = file.view;
  Transfer transfer{access.direction, view, {access.memory, view->representation(), access.direction}};
  const Count bytes = transfer.stream.size();
  if (bytes % view->etype_size() != 0) {
    fail(MPI_ERR_TYPE, "the data has {} bytes in \"{}\", which is no whole number of its view's etypes of {}",
         bytes, file.name, view->etype_size());
  }
  if (bytes > 0 && view->is_empty() && !transfer.is_read())
    fail(MPI_ERR_TYPE, "the filetype of \"{}\" is empty, so {} bytes have no place in it", file.name, bytes);
  take_place(access, transfer);
  return transfer;
}

Count carry_out_alone(File& file, Transfer& transfer) {
  const Ref<File> kept{file};
  return transfer.stream.bytes_in_memory(transfer_alone(file, transfer));
}

}  // namespace

void access_alone(const Access& access, MPI_Status* status) {
  report({}, status);  // So that a call that fails counts nothing.
  Transfer transfer = prepare(access);
  report({.bytes = carry_out_alone(access.file, transfer)}, status);
}

Ref<Request> start_alone(const Access& access) {
  Transfer transfer = prepare(access);
  Count bytes = 0;
  const Failure failure = failure_of([&] { bytes = carry_out_alone(access.file, transfer); });
  return ended_request(access.file, bytes, failure);
}

void access_together(const Access& access, MPI_Status* status) {
  report({}, status);
  report({.bytes = transfer_together(access.file, prepare(access))}, status);
}

Ref<Request> start_together(const Access& access) {
  return start_transfer_together(access.file, prepare(access));
}

void begin_split(std::string_view name, const Access& access) {
  access.file.refuse_if_split_is_open();
  access.file.split = {name, start_together(access)};
}

void end_split(std::string_view name, File& file, MPI_Status* status) {
  if (!file.split)
    fail(MPI_ERR_IO, "no split collective is under way on \"{}\"; call {}_begin first", file.name, name);
  if (file.split->name != name) file.refuse_if_split_is_open();
  const Ref<Request> request = std::move(file.split->request);
  file.split.reset();
  complete(*request, status);
}

}  // namespace tessera::io
