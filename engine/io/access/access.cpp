#include "engine/io/access/access.hpp"

#include "engine/collective/error_allreduce.hpp"
#include "engine/io/access/collective_access.hpp"
#include "engine/io/access/nonblocking_access.hpp"
#include "engine/p2p/completion.hpp"

namespace tessera::io {
namespace {

// Moves the shared pointer past the data of all ranks, and returns where this one's goes.
Count take_place_in_rank_order(File& file, Count etypes) {
  Communicator& communicator = file.communicator();
  const plugin::Turn turn = await_turn(file);
  agree(communicator, {});
  Count up_to_own_end = 0;
  const Datatype& number = predefined_datatype(MPI_INT64_T);
  Collective sum{TESSERA_SCAN, communicator};
  sum.set_send({&etypes, 1, &number});
  sum.set_receive({&up_to_own_end, 1, &number});
  sum.set_operator(predefined_operator(MPI_SUM));
  run(std::move(sum));
  // This runs on the last rank, whose sum is that of all.
  const auto move_past_all = [&](Count start) {
    // Checks the end of the range here, so that all ranks fail and not only the last ones.
    file.view->positions_from(start, up_to_own_end * file.view->etype_size());
    return start + up_to_own_end;
  };
  return file.shared_pointer.change_together(communicator, move_past_all) + up_to_own_end - etypes;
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

}  // namespace

void access_alone(const Access& access, MPI_Status* status) {
  report({}, status);  // So that a call that fails counts nothing.
  Transfer transfer = prepare(access);
  const Ref<File> kept{access.file};
  await_background(access.file);
  report({.bytes = transfer.stream.bytes_in_memory(transfer_alone(access.file, transfer))}, status);
}

Ref<Request> start_alone(const Access& access) { return start_transfer_alone(access.file, prepare(access)); }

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
