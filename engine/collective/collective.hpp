// One collective operation, and the three ways to carry it out.
#pragma once

#include <tessera/coll.h>

#include <memory>
#include <vector>

#include <tessera/coll/memory.hpp>
#include "core/sync/lock.hpp"
#include "engine/messaging/request.hpp"
#include "engine/objects/op/operator.hpp"

namespace tessera {

// The call that components see, together with references to all that it points to.
class Collective : public tessera_coll_call {
 public:
  Collective(tessera_coll_operation kind, Communicator& communicator)
      : tessera_coll_call{.size = sizeof(tessera_coll_call),
                          .operation = kind,
                          .flags = 0,
                          .tag = 0,
                          .team = {&communicator, communicator.rank, communicator.size, nullptr},
                          .root = 0,
                          .op = nullptr,
                          .send = Buffer::of_bytes(nullptr, 0),
                          .receive = Buffer::of_bytes(nullptr, 0),
                          .send_blocks = nullptr,
                          .receive_blocks = nullptr,
                          .neighbors = nullptr,
                          .name = current_call()},
        communicator_{communicator} {}

  Communicator& communicator() const { return *communicator_; }

  // Moves the call to a duplicate of its communicator.
  void move_to(Communicator& duplicate) {
    team.communicator = &duplicate;
    communicator_ = duplicate;
  }

  void set_send(const Buffer& buffer) {
    send = buffer;
    send_type_ = *buffer.type;
  }

  void set_receive(const Buffer& buffer) {
    receive = buffer;
    receive_type_ = *buffer.type;
  }

  void set_operator(const Operator& given) {
    op = &given;
    operator_ = given;
  }

  void set_send_blocks(std::vector<tessera_buffer> blocks) {
    send_blocks = keep(std::move(blocks), lists().send);
  }
  void set_receive_blocks(std::vector<tessera_buffer> blocks) {
    receive_blocks = keep(std::move(blocks), lists().receive);
  }
  void set_neighbors(std::vector<int> sources, std::vector<int> destinations, bool cartesian);

  bool is_in_place() const { return (flags & TESSERA_COLL_IN_PLACE) != 0; }
  bool is_reduction() const { return operation >= TESSERA_REDUCE && operation <= TESSERA_EXSCAN; }
  bool is_scatter() const { return operation == TESSERA_SCATTER || operation == TESSERA_SCATTERV; }
  bool is_root() const { return root == (communicator_->is_inter() ? MPI_ROOT : communicator_->rank); }

  // How many blocks each side has, where it is significant. A reduction has one.
  int blocks_to_send() const;
  int blocks_to_receive() const;

 private:
  struct Lists : plugin::Recycled {
    std::vector<tessera_buffer> send;
    std::vector<tessera_buffer> receive;
    std::vector<Ref<const Datatype>> types;  // The derived ones.
    std::vector<int> sources;
    std::vector<int> destinations;
    tessera_neighbors neighbors;
  };

  Lists& lists();
  const tessera_buffer* keep(std::vector<tessera_buffer> blocks, std::vector<tessera_buffer>& list);

  Ref<Communicator> communicator_;
  Ref<const Datatype> send_type_;
  Ref<const Datatype> receive_type_;
  Ref<const Operator> operator_;
  std::unique_ptr<Lists> lists_;
};

void run(Collective&& collective);
Ref<Request> start_nonblocking(Collective&& collective);
Ref<Request> prepare_persistent(Collective&& collective);

// The same, for buffers that may be on a device.
void run_staged(Collective&& collective);
Ref<Request> start_nonblocking_staged(Collective&& collective);
Ref<Request> prepare_persistent_staged(Collective&& collective);

// For the engine's own use, on intracommunicators.
Collective broadcast_of(Communicator& communicator, const Buffer& buffer, Rank root);
Collective allgather_of(Communicator& communicator, const Buffer& own, const Buffer& first_block);
Collective sum_of(Communicator& communicator, std::span<Count> values);  // In place, on all ranks.

}  // namespace tessera
